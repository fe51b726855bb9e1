"""A motif's p-value, from its Bayes factor.

A Bayes factor B averages over every matrix, rate and place that the search could have found.
Without any motif its expectation is 1, so P(B >= b) <= 1 / b (Markov's inequality), however hard
the search looked. Distinct motifs hold disjoint parts of that average, so one bound covers the
whole list. It is far from tight: log B is spread over hundreds of nats among the motifs that the
prior allows, and only those within a nat or so of b give chance a say. Hence the `slack`.

With a control, there is a second way to have no motif: that it is as common there.
"""

import math
from typing import NamedTuple

import numpy as np

from gibbsite.compare.trend import log_p_of
from gibbsite.discovery.tuning import TUNING
from gibbsite.motif import SIGNIFICANCE

_STRONG = np.array([-0.5, 0.5, 0.5, -0.5])


class Verdict(NamedTuple):
    log_p: float
    in_control: bool  # whether only the control keeps the motif from being significant
    evidence: float  # the log Bayes factor less the doubts, to compare two models of the same sites


def doubt(sites: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """The part of a log likelihood ratio that a small error in the background could explain.

    A vague motif is a slight excess over very many chance matches. If their expected number may be
    a little off, that adds to the variance of the excess. The more they outnumber the sites, the
    more they hang on composition, and the greater the error. A sharp or rare motif loses nothing.
    """
    gains = np.maximum(gains, 1e-9)
    chance_matches = sites.astype(float) ** 2 / (2 * gains)
    error = (
        TUNING.background_error
        * np.maximum(TUNING.outnumbered * chance_matches / np.maximum(sites, 1), 1) ** 2
    )
    return gains * (1 - 1 / (1 + error**2 * chance_matches))


def is_composition(matrix: np.ndarray, frequencies: np.ndarray) -> bool:
    """Whether a DNA matrix only mends the background.

    Then hardly any column demands a base. Either it tells little in all, or it is a stretch of
    another GC content, and its columns lean one way more than those of any word do.
    """
    cells, nats = matrix - frequencies, (matrix * np.log(matrix / frequencies)).sum(axis=1)
    if len(frequencies) != 4 or (nats > math.log(2)).sum() >= 3:
        return False
    leaning = (cells @ _STRONG).sum() ** 2 / len(cells)
    return bool(nats.sum() < TUNING.blunt or leaning > TUNING.patch * (cells**2).sum())


def is_significant(log_p: float | np.ndarray) -> np.ndarray:
    return np.less_equal(log_p, math.log(SIGNIFICANCE))


def judge(
    evidence: np.ndarray,
    doubts: np.ndarray | float = 0.0,
    discounts: np.ndarray | float = 0.0,
    against_control: np.ndarray | None = None,
) -> list[Verdict]:
    """`evidence[motif]` has logs of importance-sampling estimates of B.

    They see only the neighbourhood of this motif, so they err low, which is the safe side.
    `discounts` are what a richer background would take away; see `rivals`.
    """
    evidence = evidence.reshape(len(evidence), -1)
    log_factors = np.logaddexp.reduce(evidence, axis=1) - math.log(evidence.shape[1])
    alone = log_p = np.minimum(doubts + discounts - log_factors - TUNING.slack, 0)
    if against_control is not None:
        log_p = np.clip(math.log(TUNING.contrast_tries) + log_p_of(against_control), alone, 0)
    shared = is_significant(alone) & ~is_significant(log_p)
    return list(map(Verdict, log_p.tolist(), shared.tolist(), (log_factors - doubts).tolist()))
