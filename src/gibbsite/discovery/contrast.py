"""Is a motif commoner in the input than in the control?

A genome's promoters all share some motifs and transposons. Those beat any Markov background, and
yet tell nothing about the genes at hand.
"""

import logging
import math

import numpy as np

from gibbsite.discovery.problem import Problem
from gibbsite.model.corpus import Corpus
from gibbsite.model.normal import log_normal_tail
from gibbsite.model.pieces import pieces_of
from gibbsite.model.places import anchors_at
from gibbsite.model.windows import ANR, ZOOPS
from gibbsite.sample.probabilities import site_probabilities
from gibbsite.sample.shortlist import bars_for, shortlist
from gibbsite.sample.tallies import NO_ANCHOR, Tallies

log = logging.getLogger(__name__)

_LOG_RATES = -20.0, 0.0  # the range of sites per window
_ANR_STARTS = 20  # in a piece, so that it seldom holds two sites


def log_p_against_control(
    problem: Problem, motifs: Tallies, rng: np.random.Generator
) -> np.ndarray | None:
    """One-sided likelihood-ratio tests of whether sites have one rate per window in both."""
    if problem.control is None:
        return None
    motifs = motifs._replace(anchors=np.full(motifs.size, NO_ANCHOR))
    sides = (
        _likelihood_ratios(problem, c, motifs, rng) for c in (problem.evidence, problem.control)
    )
    return np.array([_test(ours, theirs) for ours, theirs in zip(*sides, strict=True)])


def _test(ours: np.ndarray, theirs: np.ndarray) -> float:
    if not theirs[1].any():
        log.warning("The control has no room for a site, so it serves only as the background.")
        return -math.inf
    (our_rate, our_fit), (their_rate, their_fit) = _fit_rate(*ours), _fit_rate(*theirs)
    _, common_fit = _fit_rate(*np.concatenate([ours, theirs], axis=1))
    z = math.sqrt(2 * max(our_fit + their_fit - common_fit, 0))
    return log_normal_tail(z if our_rate > their_rate else -z)


def _likelihood_ratios(
    problem: Problem, corpus: Corpus, motifs: Tallies, rng: np.random.Generator
) -> list[np.ndarray]:
    """For each motif, rows of each piece's likelihood ratio for a site, and of its windows."""
    longest = _ANR_STARTS if problem.site_model == ANR else problem.longest_piece
    pieces = pieces_of(corpus, longest, ZOOPS, anchors_at(corpus.offsets, []), problem.widest)
    model, runs, count = problem.model_for(ZOOPS), pieces.runs, len(pieces.records)
    lists = shortlist(pieces, model, motifs, bars_for(motifs, 4000, 0.02), rng)
    chances, rows = site_probabilities(pieces, model, lists, motifs, rng), []
    for motif, width in enumerate(motifs.widths):
        own = slice(*lists.offsets[motif : motif + 2])
        ratios = (
            np.bincount(lists.pieces[own], chances.rivals[own], count) / chances.site_odds[motif]
        )
        windows = np.maximum(np.minimum(runs.stops, runs.ends - width + 1) - runs.begins, 0)
        rows.append(np.stack([ratios + 1e-12, np.bincount(runs.pieces, windows, count)]))
    return rows


def _fit_rate(ratios: np.ndarray, sizes: np.ndarray) -> tuple[float, float]:
    """The likeliest log rate and its log likelihood, on ever finer grids."""
    low, high = _LOG_RATES
    for _ in range(5):
        grid = np.linspace(low, high, 9)
        some = -np.expm1(-np.exp(grid)[:, None] * sizes)
        fits = np.log(1 - some + some * ratios).sum(axis=1)
        best = int(fits.argmax())
        low, high = grid[max(best - 1, 0)], grid[min(best + 1, 8)]
    return float(grid[best]), float(fits[best])
