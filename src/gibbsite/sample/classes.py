"""Aligned sites as a mixture: each is of one of several motifs, or of the background.

A sweep draws the matrices and the classes' shares given the labels, and then every label.
"""

import math
from typing import NamedTuple

import numpy as np

from gibbsite.compiled.jit import helper, parallel
from gibbsite.compiled.memory import scratch
from gibbsite.compiled.random import choose, gamma, new_streams
from gibbsite.limits import MAX_CLASSES, MAX_LETTERS
from gibbsite.model.dirichlet import frequencies_given, log_marginal
from gibbsite.sample.state import Model
from gibbsite.sample.weights import LEAST_ODDS

_ROOM = MAX_CLASSES + 1


class Mixed(NamedTuple):
    """The last class is the background's, and has no counts."""

    counts: np.ndarray  # [chain, draw, class, column, letter]
    sizes: np.ndarray  # [chain, draw, class]
    evidence: np.ndarray  # [chain, draw]: the log of an unbiased estimate of the Bayes factor
    chances: np.ndarray  # [chain, site, class], over the kept draws
    labels: np.ndarray  # [chain, site], in the last


def run_classes(
    sites: np.ndarray,
    model: Model,
    counts: np.ndarray,
    sizes: np.ndarray,
    schedule: tuple[int, int],
    rng: np.random.Generator,
) -> Mixed:
    """Chains begin at `counts[chain]` and `sizes[chain]`. `schedule` is sweeps, and draws kept."""
    (chains, classes, width, alphabet_size), (sweeps, kept) = counts.shape, schedule
    begun = (np.repeat(start[:, None], kept, axis=1).astype(np.int64) for start in (counts, sizes))
    shape = chains, len(sites)
    out = Mixed._make(
        [
            *begun,
            np.zeros((chains, kept)),
            np.zeros((*shape, classes + 1)),
            np.zeros(shape, np.uint8),
        ]
    )
    odds = np.ones((chains, width, alphabet_size + 1, classes))  # an unknown letter's stay 1
    arguments = sites, model, sweeps, new_streams(rng, chains), odds, out
    _run(chains, *arguments, work=chains * sweeps * (sites.size + 2000 * width) * classes)
    return out


@parallel
def _run(
    chain: int,
    sites: np.ndarray,
    model: Model,
    sweeps: int,
    streams: np.ndarray,
    all_odds: np.ndarray,
    out: Mixed,
) -> None:
    odds, stream, kept = all_odds[chain], streams[chain], out.evidence.shape[1]
    classes, alphabet_size, draw = odds.shape[2], len(model.frequencies), 0
    shares, weights = (
        scratch(_ROOM, np.float64)[: classes + 1],
        scratch(_ROOM, np.float64)[: classes + 1],
    )
    for sweep in range(sweeps):
        _draw_parameters(
            model, out.counts[chain, draw], out.sizes[chain, draw], stream, odds, shares
        )
        draw, log_total = max(sweep + kept - sweeps, 0), 0.0
        counts, sizes = out.counts[chain, draw], out.sizes[chain, draw]
        counts[:] = 0
        sizes[:] = 0
        for site in range(len(sites)):
            for k in range(classes + 1):
                weights[k] = shares[k]
            for column in range(len(odds)):
                row = odds[column, sites[site, column]]
                for k in range(classes):
                    weights[k] *= row[k]
            total = 0.0
            for k in range(classes + 1):
                total += weights[k]
            label = out.labels[chain, site] = choose(stream, weights, total)
            sizes[label] += 1
            for column in range(len(odds) * (label < classes)):
                if sites[site, column] < alphabet_size:
                    counts[label, column, sites[site, column]] += 1
            if sweep + kept >= sweeps:
                log_total += math.log(total)
                for k in range(classes + 1):
                    out.chances[chain, site, k] += weights[k] / (total * kept)
        if sweep + kept >= sweeps:
            out.evidence[chain, draw] = log_total + _log_importance_weight(
                model, counts, sizes, odds, shares
            )


@helper
def _draw_parameters(
    model: Model,
    counts: np.ndarray,
    sizes: np.ndarray,
    stream: np.ndarray,
    odds: np.ndarray,
    shares: np.ndarray,
) -> None:
    """The shares have a flat prior."""
    drawn, total = scratch(MAX_LETTERS, np.float64)[: counts.shape[2]], 0.0
    for k in range(len(counts)):
        for column in range(len(odds)):
            frequencies_given(model.columns, counts[k, column], stream, False, drawn)
            for letter in range(len(drawn)):
                odds[column, letter, k] = max(drawn[letter] / model.frequencies[letter], LEAST_ODDS)
    for k in range(len(shares)):
        shares[k] = gamma(stream, 1.0 + sizes[k])
        total += shares[k]
    for k in range(len(shares)):
        shares[k] /= total


@helper
def _log_importance_weight(
    model: Model, counts: np.ndarray, sizes: np.ndarray, odds: np.ndarray, shares: np.ndarray
) -> float:
    """The marginal likelihood of the labels, over the weight that these parameters give them."""
    total, sites = math.lgamma(len(sizes) * 1.0), 0
    for k in range(len(sizes)):
        total += math.lgamma(1.0 + sizes[k]) - sizes[k] * math.log(shares[k])
        sites += sizes[k]
    for k in range(len(counts)):
        for column in range(len(odds)):
            total += log_marginal(model.columns, counts[k, column])
            for letter in range(counts.shape[2]):
                chance = odds[column, letter, k] * model.frequencies[letter]
                total -= counts[k, column, letter] * math.log(chance)
    return total - math.lgamma(1.0 * len(sizes) + sites)
