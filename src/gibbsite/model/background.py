"""The fixed background: how surprising each letter is where it stands.

A plain background is a Markov model. An adaptive one also follows the local composition and the
codon rhythm, and expects tandem repeats to go on, so that CpG islands, coding sequence, poly-A and
microsatellites surprise nobody.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from gibbsite.compiled.jit import helper, inline, parallel
from gibbsite.compiled.lanes import LANES, lane_sum, lanes, load, moved_up, where
from gibbsite.compiled.memory import scratch
from gibbsite.limits import MAX_LETTERS
from gibbsite.model.markov import Markov
from gibbsite.sequences import cut_offsets

_REACH = 99  # letters on each side that count as nearby: a whole number of codons
_LONGEST_TASK = 1 << 16  # letters: a longer record is predicted in parts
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
    edges, alphabet_size = cut_offsets(offsets, 2 * _REACH), len(markov.frequencies)
    sums = np.zeros((len(edges) - 1, 2, 2))
    _measure_variation(len(sums), markov, codes, edges, sums, work=3 * len(codes))
    excess, freedom = sums.sum(axis=0).T
    local, codon = np.clip(excess / np.maximum(freedom, 1), 0, 1 / alphabet_size).tolist()
    return Background(markov, True, local, codon if alphabet_size == 4 else 0.0, _ENTER)


@parallel
def _measure_variation(
    stretch: int, markov: Markov, codes: np.ndarray, edges: np.ndarray, out: np.ndarray
) -> None:
    """By the method of moments: the excess of chi-square over what sampling alone would give."""
    alphabet_size, order = markov.table.shape[1], min(len(markov.first_rows) - 1, 1)
    pairs, phased = scratch((_SIDE, _SIDE), np.int32), scratch((3, _SIDE), np.int32)
    pooled, text = (
        scratch(_SIDE, np.float64)[:alphabet_size],
        codes[edges[stretch] : edges[stretch + 1]],
    )
    pairs[: alphabet_size + 1] = 0
    phased[:] = 0
    for p in range(len(text)):
        _tally(text, p, order, p % 3, 1, pairs, phased)
    for before in range(alphabet_size**order):
        _add_excess(pairs[before], markov.table[order + before], 1.0, out[stretch, 0])
    known = 0.0
    for x in range(alphabet_size):
        pooled[x] = phased[0, x] + phased[1, x] + phased[2, x] + 1e-3
        known += pooled[x]
    for x in range(alphabet_size):
        pooled[x] /= known
    for phase in range(3):
        _add_excess(phased[phase], pooled, 2 / 3, out[stretch, 1])


@helper
def _add_excess(counts: np.ndarray, chances: np.ndarray, freedom: float, out: np.ndarray) -> None:
    total, squares = 0, 0.0
    for x in range(len(chances)):
        total, squares = total + counts[x], squares + counts[x] * counts[x] / chances[x]
    if total > 1:
        out[0] += (squares / total - total) / (freedom * (len(chances) - 1)) - 1
        out[1] += total - 1


def predict(
    background: Background, codes: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, float]:
    """Each letter's rarity: its order-0 probability over its probability under `background`.

    Also the log likelihood that even rare tandem repeats would add.
    """
    edges, rarity = cut_offsets(offsets, _LONGEST_TASK), np.empty(len(codes), np.float32)
    gains = np.zeros(len(edges) - 1)
    _predict(len(gains), background, codes, edges, rarity, gains, work=20 * len(codes))
    return rarity, gains.sum()


def fitted_to(
    background: Background, codes: np.ndarray, offsets: np.ndarray
) -> tuple[Background, np.ndarray]:
    """Expect repeats unless the records clearly have none: on those it would blur probabilities."""
    rarity, repeat_gain = predict(background, codes, offsets)
    if repeat_gain < -_CLEAR:
        return fitted_to(background._replace(repeat_rate=0.0), codes, offsets)
    return background, rarity


@parallel
def _predict(
    part: int,
    background: Background,
    all_codes: np.ndarray,
    edges: np.ndarray,
    rarity: np.ndarray,
    gains: np.ndarray,
) -> None:
    codes, table = all_codes[edges[part] : edges[part + 1]], background.markov.table
    chances = rarity[edges[part] : edges[part + 1]]
    _follow_composition(background, codes, chances)
    if background.repeat_rate:
        gains[part] = _follow_repeats(background, codes, chances)
    for p in range(len(codes)):
        chances[p] = table[0, codes[p]] / chances[p] if codes[p] < table.shape[1] else 1


@helper
def _follow_composition(background: Background, codes: np.ndarray, chances: np.ndarray) -> None:
    """Each letter's Markov probability, tilted towards what is common nearby, itself left out."""
    table, first_rows = background.markov.table, background.markov.first_rows
    alphabet_size, order = table.shape[1], len(first_rows) - 1
    pair_order, contexts = min(order, 1), alphabet_size**order
    # Nearby letters, by the letter before and by codon phase. Unknown ones have a row and a column.
    pairs, phased = scratch((_SIDE, _SIDE), np.int32), scratch((3, _SIDE), np.int32)
    pair_pull, phase_pull = scratch((_SIDE, _SIDE), np.float64), scratch(_SIDE, np.float64)
    pairs[:] = 0
    phased[:] = 0
    pair_pull[:] = 0
    codon = background.codon_dispersion / (1 + background.codon_dispersion * 2 * _REACH / 3)
    for x in range(alphabet_size):
        phase_pull[x] = codon / table[0, x] / 3
        for a in range(alphabet_size**pair_order):
            pair_pull[a, x] = background.local_dispersion / table[pair_order + a, x]
    context = run = 0
    phase = np.uint64(0)
    for p in range(-_REACH, len(codes)):
        if p + _REACH < len(codes):
            _tally(codes, p + _REACH, pair_order, phase, 1, pairs, phased)
        if p >= 0 and codes[p] == alphabet_size:
            context = run = 0
        elif p >= 0:
            letter, row = codes[p], np.uint64(first_rows[min(run, order)] + context)
            before = np.uint64(codes[p - 1] if p and pair_order else alphabet_size * pair_order)
            mass = own = 0.0
            for x in range(alphabet_size):
                itself = x == letter
                in_any_phase = phased[0, x] + phased[1, x] + phased[2, x]
                lead = 3 * phased[phase, x] - in_any_phase - 2 * itself
                share = table[row, x] * (1 + (pairs[before, x] - itself) * pair_pull[before, x])
                share *= max(1 + lead * phase_pull[x], 0.2)
                mass, own = mass + share, share if itself else own
            chances[p] = own / mass
            context, run = context * alphabet_size + letter, run + 1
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
def _follow_repeats(background: Background, codes: np.ndarray, chances: np.ndarray) -> float:
    """The forward algorithm, with a period in each lane. It mixes its prediction into `chances`.

    Returns the log likelihood gained if repeats were ten times rarer, by a second pass alongside.
    """
    unknown, one = background.markov.table.shape[1], np.float32(1)
    often = background.repeat_rate * load(_PERIODS, 0)
    seldom, none = often * 0.1, (lanes(0, np.float32), one)
    earlier, state, other, gain, ratio = lanes(unknown, np.int32), none, none, 0.0, 1.0
    for p in range(len(codes)):
        if codes[p] == unknown:
            earlier, state, other = lanes(unknown, np.int32), none, none
            continue
        chance, fresh = chances[p], lanes(chances[p], np.float32)
        copied = (1 - _COPY) * fresh
        copied = where(earlier == codes[p], copied + _COPY, copied)
        emitted = where(earlier == unknown, fresh, copied)
        chances[p], state = _step(state, often, emitted, chance)
        rarer, other = _step(other, seldom, emitted, chance)
        earlier, ratio = moved_up(earlier, 1, codes[p]), ratio * (rarer / chance)
        if not 1e-100 < ratio < 1e100:
            gain, ratio = gain + math.log(ratio), 1.0
    return gain + math.log(ratio)


@inline
def _step(state: tuple, entering: Any, emitted: Any, chance: Any) -> tuple:
    """The letter's probability, and the chances of being inside each repeat or outside all."""
    (inside, outside), one, leave = state, np.float32(1), np.float32(_LEAVE)
    inside = (inside * (one - leave) + entering * outside) * emitted
    outside = (outside * (one - lane_sum(entering)) + (one - outside) * leave) * chance
    total = outside + lane_sum(inside)
    return total, (inside * (one / total), outside / total)
