"""Every sequence scored under a motif's retained draws, and the sites that are called."""

from typing import NamedTuple

import numpy as np

from gibbsite.compiled.jit import parallel
from gibbsite.compiled.lanes import LANES
from gibbsite.compiled.threads import thread_count
from gibbsite.discovery.posterior import Posterior
from gibbsite.limits import MAX_WIDTH
from gibbsite.model.corpus import Corpus
from gibbsite.model.windows import ANR, Windows, opposite_start, record_length, windows_of
from gibbsite.sample.chains import Chains
from gibbsite.sample.probabilities import LONGEST_ANR_RECORD, Probabilities, site_probabilities
from gibbsite.sequences import batches, cut

_BATCH_LETTERS = 1 << 21, 1 << 24  # within these, enough for a record to each thread
_DRAW_LETTERS = 4_000_000  # draws times letters: small inputs are scored under more draws
_MARGIN = 2 * MAX_WIDTH  # under `anr`, a site does not feel what lies further off
_ERASED = 0.1  # later motifs keep off every window that is this probable, or would be if alone
_FORWARD, _REVERSE, _LIKELY = 1, 2, 3


class Calls(NamedTuple):
    starts: np.ndarray  # flat positions in the corpus, on the forward strand
    reverse: np.ndarray
    probabilities: np.ndarray
    likely: np.ndarray  # the starts of the called sites and of their close rivals


def call_sites(
    corpus: Corpus, site_model: int, posterior: Posterior, rng: np.random.Generator
) -> Calls:
    """Under `anr`, call every window of probability 1/2 or more. Otherwise call a record's most
    probable window: always under `oops`, and under `zoops` if the record probably has a site."""
    width, words = posterior.windows.width, posterior.windows.word > 1
    groups = int(np.clip(_DRAW_LETTERS // (LANES * len(corpus.codes)), 1, 16))
    draws = Chains(posterior.windows, posterior.model, groups * LANES, rng)
    draws.load(posterior.counts, posterior.mirror)
    draws.draw_frequencies()
    pieces, parts = _pieces(corpus, site_model), []
    lengths = pieces[1] - pieces[0]
    for batch in batches(lengths, np.clip(thread_count() * lengths.max(), *_BATCH_LETTERS)):
        begins, ends, owned_from, owned_to = pieces[:, batch]
        windows = windows_of(corpus.stretches(begins, ends - begins), width, site_model, words)
        probabilities = site_probabilities(windows, draws.state)
        verdicts = np.zeros(len(windows.weights), np.uint8)
        _call(len(begins), windows, probabilities, verdicts, work=len(verdicts))
        at = np.flatnonzero(verdicts.view(np.bool_))
        piece = np.searchsorted(windows.bounds, at, "right") - 1
        starts = at - windows.bounds[piece] + begins[piece]
        owned = (owned_from[piece] <= starts) & (starts < owned_to[piece])
        parts.append((starts[owned], verdicts[at[owned]], probabilities.sites[at[owned]]))
    starts, verdicts, chances = map(np.concatenate, zip(*parts, strict=True))
    called = verdicts != _LIKELY
    chances = np.minimum(chances[called].astype(np.float64), 1)
    return Calls(starts[called], verdicts[called] == _REVERSE, chances, starts)


def _pieces(corpus: Corpus, site_model: int) -> np.ndarray:
    """Rows of where each piece begins and ends, then of where the starts that it owns do."""
    begins, ends = corpus.offsets[:-1], corpus.offsets[1:]
    if site_model != ANR:
        return np.stack([begins, ends, begins, ends])
    starts, lengths = cut(begins, corpus.lengths, LONGEST_ANR_RECORD - 2 * _MARGIN)
    record, stops = np.searchsorted(corpus.offsets, starts, "right") - 1, starts + lengths
    padded = np.maximum(starts - _MARGIN, begins[record]), np.minimum(stops + _MARGIN, ends[record])
    return np.stack([*padded, starts, stops])


@parallel
def _call(
    record: int, windows: Windows, probabilities: Probabilities, verdicts: np.ndarray
) -> None:
    """Mark the record's calls at their forward starts, with both strands' probability there."""
    first, count = windows.bounds[record], record_length(windows, record) - windows.width + 1
    last, chances = opposite_start(windows, record, first) - first, probabilities.sites[first:]
    bar = max(min(_ERASED, probabilities.bars[record]), 1e-30)
    total, top, best, best_strand, free_from = 0.0, np.float32(0), 0, _FORWARD, 0
    for i in range(count):
        forward = chances[i]
        reverse = chances[np.uint64(last - i)] if windows.strands == 2 else np.float32(0)
        both = chances[i] = forward + reverse
        total += both
        if both > top or both >= bar:
            strand = _REVERSE if reverse > 1.001 * forward else _FORWARD
            if both > top:
                top, best, best_strand = both, i, strand
            if windows.site_model == ANR and both >= 0.5 and i >= free_from:
                verdicts[first + i], free_from = strand, i + windows.width
            elif both >= bar:
                verdicts[first + i] = _LIKELY
    if windows.site_model != ANR and total >= 0.5:
        verdicts[first + best] = best_strand
