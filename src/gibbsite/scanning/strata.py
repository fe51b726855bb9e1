"""Comparing two sets of sequences within strata of like length and composition."""

import numpy as np

from gibbsite.model.normal import log_normal_tail
from gibbsite.sequences import Sequences

_STRATUM, _MOST_STRATA = 25, 100


def stratify(data: Sequences, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each record's stratum, or -1 if it has no letters, and whether it has a counterpart there.

    Strata are quantiles of the propensity to be a chosen record, given length and composition.
    Within them those are balanced between the two sets (Rosenbaum and Rubin 1983).
    """
    features, known = _features(data)
    strata, matched = np.full(len(data), -1), np.zeros(len(data), np.bool_)
    usable = np.flatnonzero(known > 0)
    ours = chosen[usable] == 1
    strata[usable] = 0
    if ours.all() or not ours.any():
        return strata, matched
    logits = _propensity(features[usable], ours)
    count = int(np.clip(len(usable) // _STRATUM, 1, _MOST_STRATA))
    # The second cut separates records that share a quantile only because few lie between them.
    quantiles = np.searchsorted(np.quantile(logits, np.arange(1, count) / count), logits)
    _, strata[usable] = np.unique(
        quantiles + count * np.floor(logits - np.median(logits) + 0.5), return_inverse=True
    )
    both = np.intersect1d(strata[usable[ours]], strata[usable[~ours]])
    return strata, np.isin(strata, both)


def _features(data: Sequences) -> tuple[np.ndarray, np.ndarray]:
    def per_record(marks: np.ndarray) -> np.ndarray:
        sums = np.add.reduceat(np.append(marks, False), data.offsets[:-1], dtype=np.int64)
        return np.where(data.lengths > 0, sums, 0)

    codes = data.codes
    known = per_record(codes < data.alphabet.size)
    length = np.log(known + 1.0)
    if not data.alphabet.is_nucleic:
        return np.column_stack([length, length**2]), known
    gc = per_record((codes == 1) | (codes == 2)) / np.maximum(known, 1)
    cpg = per_record((codes == 1) & (np.roll(codes, -1) == 2)) / np.maximum(known, 1)
    return np.column_stack([length, length**2, gc, gc**2, gc * length, cpg]), known


def _propensity(features: np.ndarray, ours: np.ndarray) -> np.ndarray:
    """The logits of a ridge logistic regression, by Newton's method."""
    scaled = (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-6)
    design = np.column_stack([np.ones(len(ours)), scaled])
    ridge, weights = np.diag([1e-6] + [0.5] * scaled.shape[1]), np.zeros(design.shape[1])
    for _ in range(25):
        chances = (1 + np.tanh(design @ weights / 2)) / 2
        curvature = design.T * (chances * (1 - chances)) @ design + ridge
        weights += np.linalg.solve(curvature, design.T @ (ours - chances) - ridge @ weights)
    return design @ weights


def one_sided_test(
    ours: np.ndarray, theirs: np.ndarray, our_sizes: np.ndarray, their_sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The log p-value and the odds ratio of 2 x 2 tables, one for each stratum along the last axis.

    It is a likelihood-ratio test of a common odds ratio, with a continuity correction. Unlike the
    usual chi-square test, that stays true far into the tail when counts are small.
    """
    total, having = our_sizes + their_sizes, ours + theirs
    observed = ours.sum(axis=-1) - 0.5

    def cells(a: np.ndarray) -> np.ndarray:
        return np.maximum([a, our_sizes - a, having - a, their_sizes - having + a], 1e-12)

    null = fitted = having * our_sizes / total
    log_ratio, enriched = np.zeros(observed.shape), observed > null.sum(axis=-1)
    for _ in range(15):
        slope = (1 / (1 / cells(fitted)).sum(axis=0)).sum(axis=-1)
        log_ratio += np.clip((observed - fitted.sum(axis=-1)) / slope, -2, 2) * enriched
        ratio = np.exp(log_ratio)[..., None]
        b, c = total + (having + our_sizes) * (ratio - 1), ratio * having * our_sizes
        fitted = 2 * c / (b + np.sqrt(np.maximum(b * b - 4 * (ratio - 1) * c, 0)))
    deviance = 2 * (cells(fitted) * np.log(cells(fitted) / cells(null))).sum(axis=(0, -1))
    log_p = np.where(enriched, np.vectorize(log_normal_tail)(np.sqrt(np.maximum(deviance, 0))), 0)
    # Mantel and Haenszel's estimate, kept finite as half a count in each cell would keep it.
    a, b, c, d = cells(ours)
    half = 0.5 / total.sum()
    above = (a * d / total).sum(axis=-1) + half * (a + d + 0.5).sum(axis=-1)
    return log_p, above / ((b * c / total).sum(axis=-1) + half * (b + c + 0.5).sum(axis=-1))
