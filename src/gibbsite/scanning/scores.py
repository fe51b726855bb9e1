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
from gibbsite.sequences import offsets_of, positions_in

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


def log_odds(motifs: Sequence[Motif], background: np.ndarray, coarse: bool = False) -> np.ndarray:
    """The rounded score matrices in bits, end to end."""
    widths = [motif.width for motif in motifs]
    sites = np.repeat([min(m.site_count or _ASSUMED_SITES, 1e6) for m in motifs], widths)[:, None]
    steps = np.repeat(_steps(motifs, coarse), widths)[:, None]
    chances = np.concatenate([motif.probabilities for motif in motifs])
    smoothed = (sites * chances + _PSEUDOCOUNT * background) / (sites + _PSEUDOCOUNT)
    return np.rint(np.log2(smoothed / background) / steps) * steps


def least_p_values(motifs: Sequence[Motif], background: np.ndarray, coarse: bool) -> np.ndarray:
    """Those of their best possible sites."""
    rows, firsts = log_odds(motifs, background, coarse), offsets_of([m.width for m in motifs])[:-1]
    return np.multiply.reduceat((rows == rows.max(axis=1, keepdims=True)) @ background, firsts)


def scores_for(
    motifs: Sequence[Motif],
    background: np.ndarray,
    strands: int,
    p_value: float | np.ndarray,
    coarse: bool = False,
) -> Scores:
    """`p_value` may be one for each motif."""
    widths, steps = np.array([m.width for m in motifs]), _steps(motifs, coarse)
    losses = np.full((len(motifs), strands, MAX_WIDTH, len(background) + 1), NEVER, np.int32)
    rows, owners = log_odds(motifs, background, coarse), np.repeat(np.arange(len(motifs)), widths)
    peaks, columns = rows.max(axis=1), positions_in(np.zeros_like(widths), widths)
    losses[owners, 0, columns, :-1] = loss = np.rint((peaks[:, None] - rows) / steps[owners, None])
    if strands == 2:
        losses[owners, 1, widths[owners] - 1 - columns, :-1] = loss[:, ::-1]
    worst = np.bincount(owners, loss.max(axis=1)).astype(np.int64)
    tails = _tails(losses, widths, worst, background, np.broadcast_to(p_value, len(motifs)))
    sizes, best = np.array(list(map(len, tails))), np.bincount(owners, peaks)
    return Scores(losses, widths, best, steps, sizes - 1, np.concatenate(tails), offsets_of(sizes))


def _steps(motifs: Sequence[Motif], coarse: bool) -> np.ndarray:
    return np.where([coarse or m.width > _FINE_WIDTH for m in motifs], _COARSE_STEP, _FINE_STEP)


def _tails(
    losses: np.ndarray,
    widths: np.ndarray,
    worst: np.ndarray,
    background: np.ndarray,
    cutoffs: np.ndarray,
) -> list[np.ndarray]:
    """Each motif's P(loss <= k), for every k up to its `worst` at which that is within its cutoff.

    Only that tail is computed. Its length is not known beforehand, so it grows until it suffices.
    """
    tails, pending, size = [np.zeros(0)] * len(widths), np.arange(len(widths)), 3 * _RUN
    while len(pending):
        short = []
        for motifs in np.array_split(pending, min(len(pending), 1 + len(pending) * size // _CELLS)):
            cells = np.empty((len(motifs), size))
            matrices = losses[motifs, 0], widths[motifs]
            _distribution(len(motifs), *matrices, background, cells, work=10 * cells.size)
            passing = np.count_nonzero(cells <= cutoffs[motifs, None] * (1 + 1e-9), axis=1)
            passing = np.minimum(passing, worst[motifs] + 1)
            for motif, tail, count in zip(motifs.tolist(), cells, passing.tolist(), strict=True):
                if count == size:
                    short.append(motif)
                else:
                    tails[motif] = np.minimum(tail[:count], 1)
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
