"""`enrich`: which motifs are in more of these sequences than of a control.

Sequences are compared only within strata of like length and composition, so neither can pass for
enrichment. Those that resemble no control are compared with their own shuffles.
"""

import logging
import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gibbsite.compare.overlap import fingerprints, shared_records
from gibbsite.compare.strata import stratify, traits_of
from gibbsite.compare.trend import log_gains, log_p_of, odds_ratios
from gibbsite.compiled.jit import kernel
from gibbsite.compiled.threads import using_threads
from gibbsite.errors import InputError, check_seed
from gibbsite.genome.source import GenomeOptions
from gibbsite.model.corpus import plain_corpus
from gibbsite.model.duplicates import later_copies
from gibbsite.model.shuffle import shuffled
from gibbsite.motif import Motif
from gibbsite.read.library import MotifSource, motifs_from
from gibbsite.read.sequences import SequenceSource, blocks_of, read_sequences
from gibbsite.scanning.filter import unpack
from gibbsite.scanning.scan import background_frequencies, background_text
from gibbsite.scanning.scanner import Scanner
from gibbsite.scanning.scores import least_p_value
from gibbsite.scanning.stream import batches_of
from gibbsite.sequences import Sequences, joined
from gibbsite.table import Table, labels

log = logging.getLogger(__name__)

_CUTOFFS = np.array([1e-5, 1e-4, 3e-4, 1e-3])  # site p-values; each motif is tested at them all
_SHARED = 50  # a stretch this long that occurs twice counts once
_LOG_TINY = -690  # a p-value below this is written as 0, beside its logarithm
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
    place, alphabet = GenomeOptions(**genome), library[0].alphabet
    given = control is not None
    source, every = place.resolve(sequences, mask_lowercase, with_all=not given)
    control = control if given else every
    parts = [read_sequences(s, None, mask_lowercase) for s in (source, control) if s is not None]
    if any(part.alphabet.size != alphabet.size for part in parts):
        raise InputError(f"the motifs are {alphabet.name}, but the sequences are not")
    strands = parts[0].alphabet.strands(strand, any(motif.two_sided for motif in library))
    with using_threads(threads):
        if control is not None:
            prints = [fingerprints(part, strands) for part in parts]
            shared = shared_records(prints[0], prints[1], notice=given)
            parts[1:] = [] if shared.all() else [parts[1].select(np.flatnonzero(~shared))]
        data, strata, chosen = _design(parts, strands, np.random.default_rng(seed))
        composition = plain_corpus(data, strands).composition + 1
        background = background_frequencies(composition, library[0], strands)
        log.info(f"Background, from these sequences: {background_text(alphabet, background)}")
        cutoffs = np.tile(_CUTOFFS, (len(library), 1))
        cutoffs[:, -1] = [_loosest_cutoff(motif, background) for motif in library]
        scanner = Scanner(library, alphabet, background, strands, cutoffs[:, -1])
        ours, theirs = _records_with_sites(scanner, cutoffs, data, strata, chosen)
    sizes = [np.bincount(strata[chosen == side], minlength=strata.max() + 1) for side in (1, 0)]
    having = np.stack([theirs, ours], axis=-1)
    tables = np.stack([np.column_stack(sizes[::-1]) - having, having], axis=-2)
    log_p = log_p_of(log_gains(tables, np.array([0, 1])))

    best = np.arange(len(library)), np.where(log_p.any(axis=1), log_p.argmin(axis=1), -1)
    log_ps = np.minimum(log_p[best] + math.log(len(_CUTOFFS)), 0)
    p_values = np.exp(log_ps) * (log_ps > _LOG_TINY)
    table = {
        "motif": labels([motif.id for motif in library]),
        "name": labels([motif.name or motif.consensus for motif in library]),
        "sequences": np.full(len(library), sizes[0].sum()),
        "with_site": ours[best].sum(axis=1).astype(np.int64),
        "expected": (theirs[best] * sizes[0] / np.maximum(sizes[1], 1)).sum(axis=1),
        "odds_ratio": odds_ratios(tables[best]),
        "site_p_value": cutoffs[best],
        "p_value": p_values,
        "adjusted_p_value": np.minimum(p_values * len(library), 1),
        "log10_p_value": log_ps / math.log(10),
    }
    return Table(table).select(np.argsort(log_p[best], kind="stable"))


def _loosest_cutoff(motif: Motif, background: np.ndarray) -> float:
    """A short motif gets one that its best site passes, rounded up to two digits."""
    least = least_p_value(motif, background)
    unit = 10 ** (math.floor(math.log10(max(least, _CUTOFFS[-1]))) - 1)
    return min(max(math.ceil(least / unit) * unit, _CUTOFFS[-1]), 1)


class _Tally(NamedTuple):
    limits: np.ndarray  # [motif, cutoff]: the greatest loss that passes
    classes: np.ndarray  # [record]: its stratum and its side, as one number
    latest: np.ndarray  # [motif, 2]: its last record with a hit, and the strictest cutoff met there
    having: np.ndarray  # [class, motif, cutoff]


def _records_with_sites(
    scanner: Scanner, cutoffs: np.ndarray, data: Sequences, strata: np.ndarray, chosen: np.ndarray
) -> np.ndarray:
    """[chosen or control, motif, cutoff, stratum]"""
    scores, motifs = scanner.scores, len(scanner.ids)
    tails = np.split(scores.p_values, scores.offsets[1:-1])
    limits = np.array(list(map(np.searchsorted, tails, cutoffs * (1 + 1e-9)))) - 1
    having = np.zeros((2 * (strata.max() + 1), motifs, len(_CUTOFFS)), np.int32)
    tally = _Tally(limits, 2 * strata + 1 - chosen, np.full((motifs, 2), -1), having)
    for batch in batches_of(blocks_of(data)):
        for hits in scanner.packed_hits(batch):
            _count_records(hits, batch.origins, batch.first_record, tally)
    return having.reshape(-1, 2, motifs, len(_CUTOFFS)).transpose(1, 2, 3, 0).astype(float, "C")


@kernel
def _count_records(hits: np.ndarray, origins: np.ndarray, first_record: int, tally: _Tally) -> None:
    """Count each record once for each motif and cutoff that it has a hit at."""
    limits, classes, latest, having = tally
    place = 0
    for hit in hits:
        start, motif, _, loss = unpack(hit)
        while place + 1 < len(origins) and origins[place + 1] <= start:
            place += 1
        record, m = first_record + place, np.uint64(motif)
        met = latest[m, 1] if latest[m, 0] == record else len(_CUTOFFS)
        missed = 0
        for cutoff in range(len(_CUTOFFS)):
            missed += loss > limits[m, cutoff]
            having[classes[record], m, cutoff] += (loss <= limits[m, cutoff]) & (cutoff < met)
        latest[m, 0], latest[m, 1] = record, min(met, missed)


def _design(
    parts: list[Sequences], strands: int, rng: np.random.Generator
) -> tuple[Sequences, np.ndarray, np.ndarray]:
    """The records to scan, their strata, and 1 for the chosen ones or 0 for controls."""
    data, chosen = joined(parts), np.repeat([1, 0][: len(parts)], list(map(len, parts)))
    codes, _, fresh = later_copies(plain_corpus(data, strands), _SHARED)
    data, copied = replace(data, codes=codes), (data.lengths - fresh)[chosen == 1]
    if copied.any():
        whole = np.count_nonzero((copied > 0) & (fresh[chosen == 1] == 0))
        log.info(
            f"Left out {whole:,} sequences that are copies of others, and {copied.sum():,} copied "
            "letters in all. `scan` reports sites in every copy."
        )
    strata, matched = stratify(traits_of(data.codes, data.offsets, data.alphabet.size), chosen)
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
    shuffles = [shuffled(orphans, rng) for _ in range(copies)]
    everything = joined([data.select(kept), orphans, *shuffles])
    _, strata = np.unique(np.append(strata[kept], np.tile(own, copies + 1)), return_inverse=True)
    sides = np.concatenate([chosen[kept], np.repeat([1, 0], [len(alone), copies * len(alone)])])
    return everything, strata, sides
