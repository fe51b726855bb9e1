"""`enrich`: which motifs are in more of these sequences than of a control.

Sequences are compared only within strata of like length and composition, so neither can pass for
enrichment. Those that resemble no control are compared with their own shuffles.
"""

import logging
from typing import Any

import numpy as np

from gibbsite.compiled.jit import kernel
from gibbsite.compiled.threads import using_threads
from gibbsite.errors import InputError, check_seed
from gibbsite.genome.source import GenomeOptions
from gibbsite.model.corpus import plain_corpus
from gibbsite.model.duplicates import later_copies
from gibbsite.model.shuffle import shuffled
from gibbsite.read.library import MotifSource, motifs_from
from gibbsite.read.sequences import SequenceSource, blocks_of, read_sequences
from gibbsite.scanning.scan import background_frequencies
from gibbsite.scanning.scanner import Scanner
from gibbsite.scanning.strata import one_sided_test, stratify
from gibbsite.scanning.stream import batches_of
from gibbsite.sequences import Sequences, joined
from gibbsite.table import Table, labels

log = logging.getLogger(__name__)

_CUTOFFS = np.array([1e-5, 1e-4, 3e-4, 1e-3])  # site p-values; each motif is tested at them all
_SHARED = 50  # a stretch this long that occurs twice counts once
_MOST_COMPARED = 30_000_000
_SHUFFLED_LETTERS = 2_000_000


def enrich(
    motifs: MotifSource,
    sequences: SequenceSource | None = None,
    *,
    control: SequenceSource | None = None,
    strand: str | None = None,
    mask_lowercase: bool = False,
    seed: int = 0,
    threads: int | None = None,
    **genome: Any,
) -> Table:
    """A row per motif, most enriched first; docs/genomes.md explains the columns.

    The control is by default the other genes' promoters for a gene list, and otherwise shuffles.
    """
    check_seed(seed)
    library = motifs_from(motifs)
    source, others = GenomeOptions(**genome).resolve(sequences, with_control=control is None)
    alphabet, others = library[0].alphabet, others if control is None else control
    parts = [read_sequences(s, None, mask_lowercase) for s in (source, others) if s is not None]
    if any(part.alphabet.size != alphabet.size for part in parts):
        raise InputError(f"the motifs are {alphabet.name}, but the sequences are not")
    strands = (alphabet if parts[0].alphabet.name == "dna" else parts[0].alphabet).strands(strand)
    with using_threads(threads):
        data, strata, chosen = _design(parts, strands, np.random.default_rng(seed))
        background = background_frequencies(
            plain_corpus(data, strands).composition + 1, library[0], strands
        )
        scanner = Scanner(library, alphabet, background, strands, _CUTOFFS[-1])
        having = np.zeros((2, len(library), len(_CUTOFFS), strata.max() + 1))
        latest = np.full((len(library), 2), -1)
        for batch in batches_of(blocks_of(data)):
            for hits in scanner.hits(batch):
                found = hits.stored["motif"].index, hits["record"], hits["p_value"]
                _count_records(*found, strata, chosen, latest, having)
    ours, theirs = having
    sizes = [np.bincount(strata[chosen == side], minlength=having.shape[3]) for side in (1, 0)]
    log_p, odds_ratios = one_sided_test(ours, theirs, *sizes)

    best = np.arange(len(library)), log_p.argmin(axis=1)
    p_values = np.exp(np.maximum(log_p[best], -690)) * len(_CUTOFFS)
    table = {
        "motif": labels([motif.id for motif in library]),
        "name": labels([motif.name or motif.consensus for motif in library]),
        "sequences": np.full(len(library), sizes[0].sum()),
        "with_site": ours[best].sum(axis=1).astype(np.int64),
        "expected": (theirs[best] * sizes[0] / np.maximum(sizes[1], 1)).sum(axis=1),
        "odds_ratio": odds_ratios[best],
        "site_p_value": _CUTOFFS[best[1]],
        "p_value": np.minimum(p_values, 1),
        "adjusted_p_value": np.minimum(p_values * len(library), 1),
    }
    return Table(table).select(np.argsort(log_p[best], kind="stable"))


@kernel
def _count_records(
    motifs: np.ndarray,
    records: np.ndarray,
    p_values: np.ndarray,
    strata: np.ndarray,
    chosen: np.ndarray,
    latest: np.ndarray,
    having: np.ndarray,
) -> None:
    """Count each record once for each motif and cutoff that it has a hit at.

    Hits come in order of record. `latest[motif]` has the last one, and its strictest cutoff so far.
    """
    for hit in range(len(motifs)):
        motif, record = motifs[hit], records[hit]
        if latest[motif, 0] != record:
            latest[motif, 0], latest[motif, 1] = record, len(_CUTOFFS)
        while latest[motif, 1] and p_values[hit] <= _CUTOFFS[latest[motif, 1] - 1] * (1 + 1e-9):
            latest[motif, 1] -= 1
            having[1 - chosen[record], motif, latest[motif, 1], strata[record]] += 1


def _design(
    parts: list[Sequences], strands: int, rng: np.random.Generator
) -> tuple[Sequences, np.ndarray, np.ndarray]:
    """The records to scan, their strata, and 1 for the chosen ones or 0 for controls."""
    data, chosen = joined(parts), np.repeat([1, 0][: len(parts)], list(map(len, parts)))
    corpus = plain_corpus(data, strands)
    first = corpus.offsets[1:] <= _MOST_COMPARED
    compared = corpus.stretches(corpus.offsets[:-1][first], corpus.lengths[first])
    data.codes[np.flatnonzero(later_copies(compared, _SHARED))] = data.alphabet.size
    strata, matched = stratify(data, chosen)
    alone = np.flatnonzero((chosen == 1) & ~matched & (strata >= 0))
    if len(parts) > 1 and len(alone):
        log.warning(
            f"{len(alone):,} sequences resemble no control in length and composition, "
            "and are compared with their own shuffles."
        )
    kept, orphans = np.flatnonzero(matched), data.select(alone)
    if not len(kept) and not len(alone):
        raise InputError("the sequences have no known letters")
    copies = int(np.clip(_SHUFFLED_LETTERS // max(len(orphans.codes), 1), 2, 10))
    own = strata[alone] + strata.max() + 1
    everything = joined(
        [data.select(kept), orphans, *(shuffled(orphans, rng) for _ in range(copies))]
    )
    _, strata = np.unique(
        np.concatenate([strata[kept], np.tile(own, copies + 1)]), return_inverse=True
    )
    sides = np.concatenate([chosen[kept], np.repeat([1, 0], [len(alone), copies * len(alone)])])
    return everything, strata, sides
