"""Whether chosen records have more of something than control records of their stratum do.

It is a likelihood-ratio test in a logistic regression, with a level for each stratum and one slope.
Unlike the usual chi-square test, that stays true far into the tail when counts are small. With two
amounts, none and some, it tests the common odds ratio of 2 x 2 tables.
"""

import math
from typing import NamedTuple

import numpy as np

from gibbsite.compiled.jit import parallel
from gibbsite.model.normal import log_normal_tail

_STEPS = 30


class _Fit(NamedTuple):
    tables: np.ndarray
    amounts: np.ndarray
    strata: (
        np.ndarray
    )  # [test, stratum, 3]: its level, the step that this wants, and its mean amount
    gains: np.ndarray


def log_gains(tables: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """The log likelihood that a rising slope adds, with a continuity correction.

    `tables[..., stratum, amount, side]` counts records; side 1 is the chosen.
    """
    tests = math.prod(tables.shape[:-3])
    flat = np.ascontiguousarray(tables, np.float32).reshape(tests, *tables.shape[-3:])
    fit = _Fit(
        flat, amounts.astype(np.float64), np.zeros((*flat.shape[:2], 3)), np.zeros(len(flat))
    )
    _fit(len(flat), fit, work=50 * flat.size)
    return fit.gains.reshape(tables.shape[:-3])


def log_p_of(gains: np.ndarray) -> np.ndarray:
    tails = np.vectorize(log_normal_tail, otypes=[float])(np.sqrt(2 * np.maximum(gains, 0)))
    return np.where(gains > 0, tails, 0.0)


def odds_ratios(tables: np.ndarray) -> np.ndarray:
    """Mantel and Haenszel's, of 2 x 2 tables. Half a count in each cell keeps it finite.

    It is 1 where neither side has any.
    """
    (d, b), (c, a) = np.moveaxis(tables, (-2, -1), (0, 1))
    total = np.maximum(a + b + c + d, 1)
    half = 0.5 / total.sum(axis=-1)
    above = (a * d / total).sum(axis=-1) + half * (a + d + 0.5).sum(axis=-1)
    below = (b * c / total).sum(axis=-1) + half * (b + c + 0.5).sum(axis=-1)
    return np.where((a + c).any(axis=-1), above / below, 1.0)


@parallel
def _fit(test: int, fit: _Fit) -> None:
    """By Newton's method, from the null."""
    table, amounts, strata = fit.tables[test], fit.amounts, fit.strata[test]
    slope = null = 0.0
    for step in range(_STEPS):
        rise, curvature = (amounts[0] - amounts[1]) / 2, 1e-12  # half a step, for continuity
        likelihood = slope * rise
        for stratum in range(len(table)):
            own, cells = strata[stratum], table[stratum]
            others = ours = 0.0
            for k in range(len(amounts)):
                others += cells[k, 0]
                ours += cells[k, 1]
            if others * ours == 0:
                continue
            if step == 0:
                own[0] = math.log(ours / others)
            residual = weight = first = 0.0
            for k in range(len(amounts)):
                count, logit = cells[k, 0] + cells[k, 1], own[0] + slope * amounts[k]
                if count:
                    odds = math.exp(logit)
                    surplus, spread = (
                        cells[k, 1] - count * odds / (1 + odds),
                        odds / (1 + odds) ** 2,
                    )
                    likelihood += cells[k, 1] * logit - count * math.log1p(odds)
                    residual += surplus
                    rise += surplus * amounts[k]
                    weight += count * spread
                    first += count * spread * amounts[k]
                    curvature += count * spread * amounts[k] ** 2
            own[1], own[2] = residual / weight, first / weight
            rise -= own[2] * residual
            curvature -= own[2] * first
        if step == 0:
            null = likelihood
        fit.gains[test] = max(fit.gains[test], likelihood - null)
        if (step == 0 and rise <= 0) or (step > 2 and rise * rise / curvature < 1e-4):
            break
        change = min(max(rise / curvature, -slope / 2), 2 / math.sqrt(amounts[-1]))
        slope += change
        for stratum in range(len(table)):
            strata[stratum, 0] += (
                min(max(strata[stratum, 1], -1.0), 1.0) - strata[stratum, 2] * change
            )
