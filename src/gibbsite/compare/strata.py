"""Strata of records of like length and composition, within which two sets are compared."""

from typing import NamedTuple

import numpy as np

from gibbsite.compiled.jit import parallel

_STRATUM, _MOST_STRATA = 25, 100
_LIKE_LENGTH = 0.05
_MOST_KINDS = 5  # of each trait


class Strata(NamedTuple):
    """By record."""

    numbers: np.ndarray  # -1 if it has no letters
    matched: np.ndarray  # whether its stratum has both kinds


def traits_of(codes: np.ndarray, offsets: np.ndarray, alphabet_size: int) -> np.ndarray:
    """For each record, its known letters; for nucleotides, also its G and C, and its CpG."""
    traits = np.empty((len(offsets) - 1, 3), np.int64)
    _count_traits(len(traits), codes, offsets, alphabet_size, traits, work=len(codes) / 2)
    return traits if alphabet_size == 4 else traits[:, :1]


@parallel
def _count_traits(
    record: int, codes: np.ndarray, offsets: np.ndarray, alphabet_size: int, out: np.ndarray
) -> None:
    text, known, strong, pairs = codes[offsets[record] : offsets[record + 1]], 0, 0, 0
    for p in range(len(text)):
        known += text[p] < alphabet_size
        strong += (text[p] == 1) | (text[p] == 2)
    for p in range(len(text) - 1):
        pairs += (text[p] == 1) & (text[p + 1] == 2)
    out[record, 0], out[record, 1], out[record, 2] = known, strong, pairs


def stratify(traits: np.ndarray, chosen: np.ndarray) -> Strata:
    """Strata are quantiles of the propensity to be a chosen record, given its traits.

    Within them, those are balanced between the two sets (Rosenbaum and Rubin 1983).
    """
    numbers = np.full(len(traits), -1)
    usable = np.flatnonzero(traits[:, 0] > 0)
    ours, numbers[usable] = chosen[usable] == 1, 0
    if ours.all() or not ours.any():
        return Strata(numbers, np.zeros(len(traits), np.bool_))
    logits = _propensity(features_of(traits[usable]), ours)
    count = int(np.clip(len(usable) // _STRATUM, 1, _MOST_STRATA))
    # The second cut separates records that share a quantile only because few lie between them.
    quantiles = np.searchsorted(np.quantile(logits, np.arange(1, count) / count), logits)
    _, numbers[usable] = np.unique(
        quantiles + count * np.floor(logits - np.median(logits) + 0.5), return_inverse=True
    )
    both = np.intersect1d(numbers[usable[ours]], numbers[usable[~ours]])
    return Strata(numbers, np.isin(numbers, both))


def kinds_of(traits: np.ndarray, known: int) -> np.ndarray:
    """Coarse classes of GC and CpG content, from the first `known` records.

    Unlike strata, they do not depend on which records are chosen.
    """
    kinds, count = np.zeros(len(traits), np.int64), int(np.clip(known**0.5 / 16, 1, _MOST_KINDS))
    for column in range(1, traits.shape[1]):
        shares = traits[:, column] / np.maximum(traits[:, 0], 1)
        coarse, kinds = kinds, kinds * count
        for kind in np.unique(coarse[:known]):
            inside = coarse == kind
            edges = np.quantile(shares[:known][inside[:known]], np.arange(1, count) / count)
            kinds[inside] += np.searchsorted(edges, shares[inside])
    return kinds


def features_of(traits: np.ndarray) -> np.ndarray:
    length = np.log(traits[:, 0] + 1.0)
    length *= np.ptp(length) > _LIKE_LENGTH  # or 100 and 101 letters would never compare
    if traits.shape[1] == 1:
        return np.column_stack([length, length**2])
    gc, cpg = traits[:, 1:].T / traits[:, 0]
    return np.column_stack([length, length**2, gc, gc**2, gc * length, cpg, cpg**2, gc * cpg])


def _propensity(features: np.ndarray, ours: np.ndarray) -> np.ndarray:
    """The logits of a ridge logistic regression, by Newton's method."""
    scaled = (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-6)
    design = np.vstack([np.ones(len(ours)), scaled.T])
    ridge, weights = np.diag([1e-6] + [0.5] * scaled.shape[1]), np.zeros(len(design))
    weights[0] = np.log(ours.sum() / (~ours).sum())
    for _ in range(25):
        chances = (1 + np.tanh(np.einsum("f,fr->r", weights, design) / 2)) / 2
        curvature = np.einsum("fr,gr->fg", design * (chances * (1 - chances)), design) + ridge
        slope = np.einsum("fr,r->f", design, ours - chances) - ridge @ weights
        step = np.linalg.solve(curvature, slope)
        weights += step / max(np.abs(step).max() / 2, 1)
        if step @ slope < 1e-2:
            break
    return np.einsum("f,fr->r", weights, design)
