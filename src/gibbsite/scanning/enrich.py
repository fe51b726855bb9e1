"""`enrich`: which known motifs set sequences apart from a control, follow a score, or mark groups.

Sequences are compared only within strata of like length and composition, so neither can pass for
enrichment. Those that resemble no control are compared with their own shuffles.
"""

import logging
from typing import Any

from gibbsite.compiled.threads import using_threads
from gibbsite.errors import InputError, check_seed
from gibbsite.genome.inputs import InputReader
from gibbsite.provenance import plain
from gibbsite.read.library import MotifSource, motifs_from
from gibbsite.read.sequences import SequenceSource
from gibbsite.scanning.enrichment import Enrichment, enrichment_of

log = logging.getLogger(__name__)


def enrich(
    motifs: MotifSource,
    sequences: SequenceSource | None = None,
    *,
    control: SequenceSource | None = None,
    strand: str | None = None,
    mask_lowercase: bool = False,
    seed: int = 0,
    threads: int | None = None,
    **options: Any,
) -> Enrichment:
    """A row per motif, or per motif and group, best first; docs/genomes.md explains the columns.

    The control is by default the other genes' promoters for a gene list, and otherwise shuffles.
    `options` are the fields of `GenomeOptions` and `TableOptions`.
    """
    check_seed(seed)
    library = motifs_from(motifs)
    reader = InputReader(control, None, mask_lowercase, True, options)
    if options:
        raise TypeError(f"enrich() has no option {min(options)!r}")
    with using_threads(threads):
        inputs = reader.one(sequences)
        alphabet = inputs.sequences.alphabet
        if alphabet.size != library[0].alphabet.size:
            raise InputError(
                f"the motifs are {library[0].alphabet.name}, but the sequences are not"
            )
        strands = alphabet.strands(strand, any(motif.two_sided for motif in library))
        found = enrichment_of(library, inputs, strands, seed)
    for note in found.notes:
        log.info(note)
    own = {"strand": strand, "mask_lowercase": mask_lowercase, "seed": seed}
    found.run = {
        "inputs": inputs.described,
        "parameters": reader.recorded | own,
        "motifs": plain(motifs),
    }
    return found
