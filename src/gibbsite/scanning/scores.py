"""Motifs as integer scores, with exact p-values.

A site's score is its log2 odds against the background, with each matrix entry rounded to a fixed
step. Kernels work with its *loss*: how many steps it lies below the motif's best possible site.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gibbsite.compiled.jit import parallel
from gibbsite.compiled.memory import scratch
from gibbsite.limits import MAX_WIDTH
from gibbsite.motif import Motif
from gibbsite.sequences import offsets_of

_PSEUDOCOUNT, _ASSUMED_SITES = 0.1, 20  # as in FIMO
_FINE_STEP, _FINE_WIDTH, _COARSE_STEP = 0.001, 12, 0.01  # bits; wide motifs need more cells
_CELLS, _RUN = 1 << 18, 512  # of distributions: held at a time, and summed at a time
NEVER = 1 << 24  # the loss of an unknown letter


class Scores(NamedTuple):
    losses: np.ndarray  # [motif, strand, column, letter]; the last letter is the unknown one
    widths: np.ndarray
    best: np.ndarray  # each motif's best score
    steps: np.ndarray
    limits: np.ndarray  # the greatest loss that is a hit; -1 if no site can be one
    p_values: np.ndarray  # of motif m's loss k at `offsets[m] + k`
    offsets: np.ndarray


def log_odds(motif: Motif, background: np.ndarray) -> np.ndarray:
    """The rounded score matrix, in bits."""
    sites, step = min(motif.site_count or _ASSUMED_SITES, 1e6), _step(motif)
    smoothed = (sites * motif.probabilities + _PSEUDOCOUNT * background) / (sites + _PSEUDOCOUNT)
    return np.rint(np.log2(smoothed / background) / step) * step


def least_p_value(motif: Motif, background: np.ndarray) -> float:
    """That of its best possible site."""
    matrix = log_odds(motif, background)
    return float(np.prod((matrix == matrix.max(axis=1, keepdims=True)) @ background))


def scores_for(
    motifs: Sequence[Motif], background: np.ndarray, strands: int, p_value: float | np.ndarray
) -> Scores:
    """`p_value` may be one for each motif."""
    widths, steps = np.array([m.width for m in motifs]), np.array(list(map(_step, motifs)))
    losses = np.full((len(motifs), strands, MAX_WIDTH, len(background) + 1), NEVER, np.int32)
    best = np.empty(len(motifs))
    for index, motif in enumerate(motifs):
        matrix = log_odds(motif, background)
        peaks = matrix.max(axis=1, keepdims=True)
        loss = np.rint((peaks - matrix) / steps[index]).astype(np.int64)
        best[index] = peaks.sum()
        losses[index, :, : motif.width, :-1] = [loss, loss[::-1, ::-1]][:strands]
    tails = _tails(losses, widths, background, np.broadcast_to(p_value, len(motifs)))
    sizes = np.array(list(map(len, tails)))
    return Scores(losses, widths, best, steps, sizes - 1, np.concatenate(tails), offsets_of(sizes))


def _step(motif: Motif) -> float:
    return _FINE_STEP if motif.width <= _FINE_WIDTH else _COARSE_STEP


def _tails(
    losses: np.ndarray, widths: np.ndarray, background: np.ndarray, cutoffs: np.ndarray
) -> list[np.ndarray]:
    """Each motif's P(loss <= k), for every k at which that is within its cutoff.

    Only that tail is computed. Its length is not known beforehand, so it grows until it suffices.
    """
    worst = np.where(losses[:, 0] < NEVER, losses[:, 0], 0).max(axis=2).sum(axis=1)
    tails, pending, size = [np.zeros(0)] * len(widths), np.arange(len(widths)), 1 << 12
    while len(pending):
        short = []
        for motifs in np.array_split(pending, min(len(pending), 1 + len(pending) * size // _CELLS)):
            cells = np.empty((len(motifs), size))
            matrices = losses[motifs, 0], widths[motifs]
            _distribution(len(motifs), *matrices, background, cells, work=10 * cells.size)
            for motif, tail in zip(motifs, cells, strict=True):
                passing = tail[: worst[motif] + 1].searchsorted(
                    cutoffs[motif] * (1 + 1e-9), "right"
                )
                if passing == size:
                    short.append(motif)
                else:
                    tails[motif] = np.minimum(tail[:passing], 1)
        pending, size = np.array(short), 3 * size
    return tails


@parallel
def _distribution(
    motif: int, losses: np.ndarray, widths: np.ndarray, background: np.ndarray, cells: np.ndarray
) -> None:
    """The cumulative distribution of the loss, convolved column by column (Staden 1989)."""
    out, sums = cells[motif], scratch(_RUN, np.float64)
    out[:] = 1
    for column in range(widths[motif]):
        for first in range((len(out) - 1) // _RUN * _RUN, -1, -_RUN):  # downwards, to work in place
            count = min(_RUN, len(out) - first)
            sums[:] = 0
            for letter in range(len(background)):
                source = first - losses[motif, column, letter]
                added, shifted = sums[max(-source, 0) : count], out[max(source, 0) :]
                chance = background[letter]
                for k in range(len(added)):
                    added[k] += chance * shifted[k]
            run = out[first:]
            for k in range(count):
                run[k] = sums[k]
