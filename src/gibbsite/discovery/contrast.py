"""Is a motif commoner in the input than in the control?

A genome's promoters all share some motifs and transposons. Those beat any Markov background, and
yet tell nothing about the genes at hand.
"""

import logging
import math

import numpy as np

from gibbsite.compiled.lanes import LANES
from gibbsite.discovery.arena import Arena
from gibbsite.discovery.posterior import Posterior
from gibbsite.model.corpus import Corpus
from gibbsite.model.normal import log_normal_tail
from gibbsite.model.windows import ANR, ZOOPS, windows_of
from gibbsite.sample.chains import Chains
from gibbsite.sequences import cut

log = logging.getLogger(__name__)

_LOG_RATES = -20.0, 0.0  # the range of sites per window
_ANR_STARTS = 20  # in a piece, so that it seldom holds two sites


def log_p_against_control(arena: Arena, control: Corpus, posterior: Posterior) -> float:
    """A one-sided likelihood-ratio test of whether sites have one rate per window in both."""
    ours, theirs = (_likelihood_ratios(c, arena, posterior) for c in (arena.corpus, control))
    if not theirs[1].any():
        log.warning("The control has no room for a site, so it serves only as the background.")
        return -math.inf
    (our_rate, our_fit), (their_rate, their_fit) = _fit_rate(*ours), _fit_rate(*theirs)
    _, common_fit = _fit_rate(*np.concatenate([ours, theirs], axis=1))
    z = math.sqrt(2 * max(our_fit + their_fit - common_fit, 0))
    return log_normal_tail(z if our_rate > their_rate else -z)


def _likelihood_ratios(corpus: Corpus, arena: Arena, posterior: Posterior) -> np.ndarray:
    """Rows of each record's odds of holding a site, at even prior odds, and of its windows."""
    width = posterior.windows.width
    if posterior.windows.site_model == ANR:  # every site counts, and not just a record's first
        room = np.maximum(corpus.lengths - width + 1, 0)
        starts, counts = cut(corpus.offsets[:-1], room, _ANR_STARTS)
        corpus = corpus.stretches(starts, counts + width - 1) if len(starts) else corpus
    windows = windows_of(corpus, width, ZOOPS)
    chains = Chains(windows, arena.model, LANES, arena.rng)
    chains.load(posterior.counts, posterior.mirror)
    chains.draw_frequencies()
    chains.draw_starts()
    ratios = (chains.state.totals[0] - 1) / chains.state.site_odds
    sizes = np.add.reduceat(windows.weights > 0, windows.bounds[:-1], dtype=np.int64)
    return np.stack([np.exp(np.log(ratios + 1e-12).mean(axis=1)), sizes])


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
