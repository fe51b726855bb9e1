"""Which part of the input a motif is fitted to: a bounded random one, without its copies."""

import logging
from typing import NamedTuple

import numpy as np

from gibbsite.discovery.options import FindOptions
from gibbsite.model.corpus import Corpus
from gibbsite.model.duplicates import later_copies
from gibbsite.sequences import cut, offsets_of

log = logging.getLogger(__name__)

EVIDENCE_LETTERS = 1_000_000
_LEAST_RECORDS = 20
_NO_COPIES = np.zeros(0, np.int64)


class Selection(NamedTuple):
    starts: np.ndarray
    lengths: np.ndarray
    copies: np.ndarray = _NO_COPIES  # positions in the selected stretches, laid end to end

    def has_whole_records(self, corpus: Corpus) -> bool:
        records = np.searchsorted(corpus.offsets, self.starts, "right") - 1
        return bool(np.all(self.lengths == corpus.lengths[records]))


def select_evidence(corpus: Corpus, options: FindOptions, narrowest: int, widest: int) -> Selection:
    roomy = corpus.lengths >= narrowest
    starts, lengths = corpus.offsets[:-1][roomy], corpus.lengths[roomy]
    if short := len(corpus) - len(starts):
        log.info(f"Skipped {short:,} sequences that are shorter than {narrowest} letters.")
    if options.all_evidence or not len(starts):
        return Selection(starts, lengths)
    chosen = random_part(lengths, EVIDENCE_LETTERS, options.seed)
    # Under `anr`, sites are independent of records. Otherwise records are cut only if they must be.
    if options.model == "anr" or lengths[chosen].sum() > 2 * EVIDENCE_LETTERS:
        starts, lengths = cut(starts, lengths, EVIDENCE_LETTERS // 100)
        chosen = random_part(lengths, EVIDENCE_LETTERS, options.seed)
    starts, lengths = starts[chosen], lengths[chosen]
    # Well over the widest motif, so that a conserved site is never taken for a copy.
    copied = later_copies(corpus.stretches(starts, lengths), widest + 10)
    fresh = np.add.reduceat(~copied, offsets_of(lengths)[:-1], dtype=np.int64)
    # What is left of a copied record need not hold a site, as `oops` would have it.
    kept = (fresh >= narrowest) & ((2 * fresh >= lengths) | (options.model != "oops"))
    if not kept.any():  # the input is one long repeat
        return Selection(starts, lengths)
    if (share := copied.mean()) >= 0.005:
        log.info(f"{share:.0%} of the input repeats other parts, and counts once as evidence.")
    return Selection(starts[kept], lengths[kept], np.flatnonzero(copied[np.repeat(kept, lengths)]))


def random_pieces(corpus: Corpus, longest: int, letters: int, seed: int) -> Corpus:
    """About `letters` of the corpus, as records of at most `longest`."""
    starts, lengths = cut(corpus.offsets[:-1], corpus.lengths, longest)
    chosen = random_part(lengths, letters, seed)
    return corpus.stretches(starts[chosen], lengths[chosen])


def random_part(lengths: np.ndarray, letters: int, seed: int) -> np.ndarray:
    """Random records that hold about `letters`, but a fair number of them if they are long."""
    order = np.random.default_rng(seed).permutation(len(lengths))
    enough = np.searchsorted(np.cumsum(lengths[order]), letters) + 1
    return np.sort(order[: max(enough, _LEAST_RECORDS)])
