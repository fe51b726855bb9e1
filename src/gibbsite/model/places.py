"""Where a motif's sites lie: its own distribution over position, and over strand.

Positions fall into `ZONES` zones, the leaves of a binary tree. At each node the distribution
either stays as it would be by chance, or splits between the two halves in a share of its own: an
optional Polya tree (Wong and Ma 2010). So it is as sharp as the data allow, and else uniform. The
two strands are a tree of one split.

Trees are arrays in which node n has the children 2n and 2n + 1.
"""

import math
from typing import NamedTuple

import numpy as np

from gibbsite.compiled.jit import helper, inline
from gibbsite.compiled.memory import scratch
from gibbsite.compiled.random import gamma, uniform
from gibbsite.limits import MAX_GAP
from gibbsite.model.dirichlet import log_beta

ZONES = 256
GAPS = ZONES + 2  # sites are counted by zone, then by strand, and from here on by gap
PLACES = GAPS + MAX_GAP + 1
EVEN_STRANDS = np.array([0.0, 2.0, 1.0, 1.0])
_NODES = 2 * ZONES
_FIRST_SPLIT, _LATER_SPLIT = 0.1, 0.5  # prior probabilities
_FIRMNESS = 4.0  # the pseudo-sites that hold a split's share near that of chance


class Anchors(NamedTuple):
    """The points that positions may count from."""

    origins: np.ndarray  # [anchor, record]: the flat position at which zone 0 begins
    steps: np.ndarray  # [anchor]: letters in a zone
    lows: np.ndarray  # [anchor]: from the anchor to the beginning of zone 0


def anchors_at(offsets: np.ndarray, points: list[np.ndarray]) -> Anchors:
    """Each of `points` has a place in every record. A few long records do not widen the zones."""
    count, lengths = len(points), np.diff(offsets)
    anchors = Anchors(np.empty((count, len(lengths)), np.int64), *np.empty((2, count), np.int64))
    for index, within in enumerate(points):
        low = -np.quantile(within, 0.98, method="higher")
        high = np.quantile(lengths - within, 0.98, method="higher")
        anchors.origins[index], anchors.lows[index] = offsets[:-1] + within + low, low
        anchors.steps[index] = max(-((low - high) // ZONES), 1)
    return anchors


@inline
def _prior_of_split(node: int, masses: np.ndarray) -> float:
    """Where one half is empty there is nothing to decide, and the other half decides instead."""
    if masses[2 * node] <= 0 or masses[2 * node + 1] <= 0:
        return 1.0
    return _FIRST_SPLIT if masses[node] >= masses[1] else _LATER_SPLIT


@helper
def _weigh_splits(
    counts: np.ndarray, masses: np.ndarray, below: np.ndarray, out: np.ndarray
) -> float:
    """Write each node's sites and its posterior chance of a split. Returns `log_preference`."""
    leaves, logs = len(counts), scratch(_NODES, np.float64)
    for leaf in range(leaves):
        below[leaves + leaf], logs[leaves + leaf] = counts[leaf], 0.0
    for node in range(leaves - 1, 0, -1):
        left, right, prior = below[2 * node], below[2 * node + 1], _prior_of_split(node, masses)
        below[node] = left + right
        out[node] = prior
        logs[node] = logs[2 * node] + logs[2 * node + 1]
        if left + right > 1 and prior < 1:
            share = masses[2 * node] / masses[node]
            a, b = _FIRMNESS * share, _FIRMNESS * masses[2 * node + 1] / masses[node]
            gain = logs[node] + log_beta(a + left, b + right) - log_beta(a, b)
            gain -= left * math.log(share) + right * math.log(b / _FIRMNESS)
            lesser = math.exp(-abs(gain))
            split, stay = (prior, (1 - prior) * lesser) if gain > 0 else (prior * lesser, 1 - prior)
            out[node], logs[node] = split / (split + stay), max(gain, 0) + math.log(split + stay)
    return logs[1]


@helper
def log_preference(counts: np.ndarray, masses: np.ndarray) -> float:
    """The log marginal likelihood of the sites' leaves, over that under chance."""
    return _weigh_splits(counts, masses, scratch(_NODES, np.int64), scratch(ZONES, np.float64))


@helper
def odds_given(
    counts: np.ndarray, masses: np.ndarray, stream: np.ndarray, mean: bool, out: np.ndarray
) -> None:
    """Write each leaf's probability over that of chance: a posterior draw, or else the mean."""
    below, splits = scratch(_NODES, np.int64), scratch(ZONES, np.float64)
    _weigh_splits(counts, masses, below, splits)
    # The odds that reach a node through splits alone, and those that were settled above it.
    splitting, settled = scratch(_NODES, np.float64), scratch(_NODES, np.float64)
    splitting[1], settled[1] = 1.0, 0.0
    for node in range(1, len(counts)):
        left, right, split = 2 * node, 2 * node + 1, splits[node]
        if splitting[node] and not mean:
            split = 1.0 if uniform(stream) < split else 0.0
        settled[left] = settled[right] = settled[node] + splitting[node] * (1 - split)
        splitting[left] = splitting[right] = splitting[node] * split
        if splitting[left] and _prior_of_split(node, masses) < 1:
            shares = masses[left] / masses[node], masses[right] / masses[node]
            a, b = _FIRMNESS * shares[0] + below[left], _FIRMNESS * shares[1] + below[right]
            if not mean:
                a, b = gamma(stream, a), gamma(stream, b)
            splitting[left] *= a / (a + b) / shares[0]
            splitting[right] *= b / (a + b) / shares[1]
    for leaf in range(len(counts)):
        out[leaf] = max(splitting[len(counts) + leaf] + settled[len(counts) + leaf], 1e-12)
