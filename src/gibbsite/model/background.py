"""The fixed background: how surprising each letter is where it stands.

A plain background is a Markov model. An adaptive one also follows the local composition and the
codon rhythm, and expects tandem repeats to go on, so that CpG islands, coding sequence, poly-A and
microsatellites surprise nobody.
"""

from typing import Any, NamedTuple

import numpy as np

from gibbsite.compiled.jit import helper, inline, parallel
from gibbsite.compiled.lanes import LANES, lane_sum, lanes, load, moved_up, where
from gibbsite.compiled.memory import scratch
from gibbsite.limits import MAX_LETTERS
from gibbsite.model.markov import Markov

_REACH = 99  # letters on each side that count as nearby: a whole number of codons
_FITTED_LETTERS = 200_000
_TYPICAL_WIDTH = 10
_SIDE = MAX_LETTERS + 1

# The repeat model, after Frith's tantan (2011): a hidden state copies the letter 1 to 16 back.
_ENTER = 0.02
_LEAVE = 0.08
_COPY = 0.88
_DECAY = 0.85  # each period is this much rarer than the one before
_CLEAR = 3.0  # nats
_PERIODS = ((1 - _DECAY) * _DECAY ** np.arange(LANES)).astype(np.float32)


class Background(NamedTuple):
    """A dispersion is the weight that one nearby letter has against the global model."""

    markov: Markov
    adaptive: bool = False
    local_dispersion: float = 0.0
    codon_dispersion: float = 0.0
    repeat_rate: float = 0.0  # the chance, at each letter, that a tandem repeat begins


def adaptive_background(markov: Markov, codes: np.ndarray, offsets: np.ndarray) -> Background:
    """Let the composition vary as much as it does in these records, and no more."""
    codes, letters, order = codes[:_FITTED_LETTERS], len(markov.frequencies), min(markov.order, 1)
    edges = np.union1d(offsets[offsets < len(codes)], np.arange(0, len(codes), 2 * _REACH))
    stretch = np.repeat(np.arange(len(edges)), np.diff(edges, append=len(codes)))

    def tally(groups: np.ndarray, kinds: int) -> np.ndarray:
        cells = ((stretch * kinds + groups) * letters + codes)[(codes < letters) & (groups < kinds)]
        counts = np.bincount(cells, minlength=len(edges) * kinds * letters)
        return counts.reshape(-1, kinds, letters)

    contexts = letters**order
    pairs = tally(np.roll(codes, 1) * order, contexts)
    local, codon = _dispersion(pairs, markov.table[order : order + contexts], 1), 0.0
    if letters == 4:
        phased = tally(np.arange(len(codes)) % 3, 3)
        pooled = phased.sum(axis=1, keepdims=True) + 1e-3
        codon = _dispersion(phased, pooled / pooled.sum(axis=2, keepdims=True), 2 / 3)
    fitted, edges = Background(markov, True, local, codon), np.append(edges, len(codes))
    none = _surprise(fitted, codes, edges)
    few = _surprise(fitted._replace(repeat_rate=_ENTER / 10), codes, edges)
    # Expect repeats unless the records clearly have none: on those it would blur probabilities.
    return fitted if np.log(few / none).sum() > _CLEAR else fitted._replace(repeat_rate=_ENTER)


def _dispersion(counts: np.ndarray, chances: np.ndarray, freedom: float) -> float:
    """By the method of moments: the excess of chi-square over what sampling alone would give."""
    totals, letters = counts.sum(axis=2), counts.shape[2]
    expected = chances * np.maximum(totals, 1)[..., None]
    chi_square = ((counts - expected) ** 2 / expected).sum(axis=2) / (freedom * (letters - 1))
    excess = (chi_square - 1)[totals > 1].sum() / max((totals - 1)[totals > 1].sum(), 1)
    return float(np.clip(excess, 0, 1 / letters))


def _surprise(background: Background, codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    surprise = np.ones(len(codes), np.float32)
    if background.adaptive or background.markov.order:
        _predict(len(offsets) - 1, background, codes, offsets, surprise, work=10 * len(codes))
    return surprise


def surprise_of(background: Background, codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each letter's order-0 probability over its probability under `background`."""
    surprise = _surprise(background, codes, offsets)
    if background.adaptive:
        surprise /= _free_gain(surprise[:_FITTED_LETTERS])
    return surprise


def _free_gain(surprise: np.ndarray) -> float:
    """The factor per letter by which a matrix with no preferences would beat the background.

    It is 1 if the background is true. Ours looks for repeats more keenly than they occur, and if
    that went uncorrected, every sequence would seem to hold a site.
    """
    logs = np.cumsum(np.log(surprise), dtype=np.float64)
    windows = np.exp(logs[_TYPICAL_WIDTH:] - logs[:-_TYPICAL_WIDTH])
    return max(windows.sum() / max(len(windows), 1), 1.0) ** (1 / _TYPICAL_WIDTH)


@parallel
def _predict(
    record: int, background: Background, all_codes: np.ndarray, offsets: np.ndarray, out: np.ndarray
) -> None:
    codes = all_codes[offsets[record] : offsets[record + 1]]
    chances = out[offsets[record] : offsets[record + 1]]
    table = background.markov.table
    _follow_composition(background, codes, chances)
    if background.repeat_rate:
        _follow_repeats(background, codes, chances)
    for p in range(len(codes)):
        chances[p] = table[0, codes[p]] / chances[p] if codes[p] < table.shape[1] else 1


@helper
def _follow_composition(background: Background, codes: np.ndarray, chances: np.ndarray) -> None:
    """Each letter's Markov probability, tilted towards what is common nearby, itself left out."""
    table, first_rows = background.markov.table, background.markov.first_rows
    letters, order = table.shape[1], len(first_rows) - 1
    pair_order, contexts = min(order, 1), letters**order
    # Nearby letters, by the letter before and by codon phase. Unknown ones have a row and a column.
    pairs, phased = scratch((_SIDE, _SIDE), np.int32), scratch((3, _SIDE), np.int32)
    pair_pull, phase_pull = scratch((_SIDE, _SIDE), np.float64), scratch(_SIDE, np.float64)
    pairs[:] = 0
    phased[:] = 0
    pair_pull[:] = 0
    codon = background.codon_dispersion / (1 + background.codon_dispersion * 2 * _REACH / 3)
    for x in range(letters):
        phase_pull[x] = codon / table[0, x] / 3
        for a in range(letters**pair_order):
            pair_pull[a, x] = background.local_dispersion / table[pair_order + a, x]
    context = run = 0
    phase = np.uint64(0)
    for p in range(-_REACH, len(codes)):
        if p + _REACH < len(codes):
            _tally(codes, p + _REACH, pair_order, phase, 1, pairs, phased)
        if p >= 0 and codes[p] == letters:
            context = run = 0
        elif p >= 0:
            letter, row = codes[p], np.uint64(first_rows[min(run, order)] + context)
            before = np.uint64(codes[p - 1] if p and pair_order else letters * pair_order)
            mass = own = 0.0
            for x in range(letters):
                itself = x == letter
                in_any_phase = phased[0, x] + phased[1, x] + phased[2, x]
                lead = 3 * phased[phase, x] - in_any_phase - 2 * itself
                share = table[row, x] * (1 + (pairs[before, x] - itself) * pair_pull[before, x])
                share *= max(1 + lead * phase_pull[x], 0.2)
                mass, own = mass + share, share if itself else own
            chances[p] = own / mass
            context, run = context * letters + letter, run + 1
            if run > order:
                context -= codes[p - order] * contexts
        if p >= _REACH:
            _tally(codes, p - _REACH, pair_order, phase, -1, pairs, phased)
        phase = np.uint64(0) if phase == 2 else phase + np.uint64(1)


@inline
def _tally(
    codes: np.ndarray, p: int, order: int, phase: Any, change: int, pairs: Any, phased: Any
) -> None:
    letter = codes[np.uint64(p)]
    phased[phase, letter] += change
    if p or not order:
        pairs[codes[np.uint64(p - 1)] if order else np.uint8(0), letter] += change


@helper
def _follow_repeats(background: Background, codes: np.ndarray, chances: np.ndarray) -> None:
    """The forward algorithm, with a period in each lane. It mixes its prediction into `chances`."""
    unknown, one = background.markov.table.shape[1], np.float32(1)
    entering, leave = background.repeat_rate * load(_PERIODS, 0), np.float32(_LEAVE)
    staying_out = one - lane_sum(entering)
    earlier, inside, outside = lanes(unknown, np.int32), lanes(0, np.float32), one
    for p in range(len(codes)):
        if codes[p] == unknown:
            earlier, inside, outside = lanes(unknown, np.int32), lanes(0, np.float32), one
            continue
        fresh = lanes(chances[p], np.float32)
        copied = (1 - _COPY) * fresh
        copied = where(earlier == codes[p], copied + _COPY, copied)
        emitted = where(earlier == unknown, fresh, copied)
        inside = (inside * (1 - leave) + entering * outside) * emitted
        outside = (outside * staying_out + (one - outside) * leave) * chances[p]
        total = chances[p] = outside + lane_sum(inside)
        earlier, inside, outside = moved_up(earlier, 1, codes[p]), inside / total, outside / total
