"""The score that ranks candidates, chains and motifs. Significance does not use it.

It starts from the log Bayes factor against having no motif. On real sequences, the highest Bayes
factor often belongs to something that nobody is looking for, so four things count against it:

- Few sequences. A sequence's evidence is damped beyond `FULL_CREDIT`, so a transposon or a
  subfamily in a few sequences yields to a motif that most of them share.
- Vagueness. A matrix with little information is a bias in composition.
- Periodicity. A matrix that resembles its own shifts is a repeat.
- Width. Short motifs are the commoner ones, and a wide matrix has more ways to fit noise.
"""

import numpy as np

from gibbsite.compiled.lanes import LANES
from gibbsite.discovery.tuning import TUNING
from gibbsite.model.windows import ZOOPS
from gibbsite.sample.chains import Chains
from gibbsite.sample.marginal import log_importance_weights
from gibbsite.sample.probabilities import FULL_CREDIT
from gibbsite.sample.state import by_chain

_LONGEST_PERIOD = 6


def scores(
    evidence: np.ndarray,
    gains: np.ndarray | None,
    counts: np.ndarray,
    widths: np.ndarray,
    frequencies: np.ndarray,
) -> np.ndarray:
    """`gains[motif]` has the log likelihood ratio, whole and damped, where sites are optional."""
    matrices, sites = matrices_of(counts, widths, frequencies), counts[:, 0].sum(axis=1)
    information = _information(matrices, sites, widths, frequencies)
    evidence = evidence - TUNING.vagueness_cost * np.maximum(
        TUNING.least_information - information, 0
    )
    evidence -= TUNING.column_cost * widths
    credit = np.clip(information / TUNING.least_information, 0, 1) ** 2
    if len(frequencies) == 4:
        novelty = (1 - self_likeness(matrices - frequencies)) / (1 - TUNING.self_likeness)
        evidence = _discounted(evidence, np.minimum(novelty, 1) ** 2)
    if gains is not None and TUNING.damped:
        gain = np.maximum(gains[:, 0], 1e-9)
        evidence = np.minimum(evidence, gain)
        credit *= np.clip(gains[:, 1] / gain, 0, 1)
    return np.where(evidence > 0, evidence * credit, evidence)


def _discounted(scores: np.ndarray, credit: np.ndarray) -> np.ndarray:
    """With only this share of their lead over chance."""
    return np.minimum((scores - TUNING.chance_score) * credit + TUNING.chance_score, scores)


def contrasted(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """With a control, a motif counts only as far as the control lacks it."""
    return _discounted(scores, shares**2)


def chain_scores(chains: Chains) -> np.ndarray:
    """Of chains that sweep every window, from their last draw of starts."""
    state, log_weights, gains = chains.state, np.empty((chains.groups, LANES)), None
    log_importance_weights(
        chains.groups, chains.windows, chains.model, state, log_weights, work=20 * state.counts.size
    )
    log_totals = np.log(by_chain(state.totals)[: chains.count])
    if chains.windows.site_model == ZOOPS:
        each = log_totals - np.log1p(state.site_odds.ravel()[: chains.count, None])
        each = each[:, chains.windows.usable]
        damped = np.minimum(each, 0) + FULL_CREDIT * np.log1p(np.maximum(each, 0) / FULL_CREDIT)
        gains = np.column_stack([each.sum(axis=1), damped.sum(axis=1)])
    evidence = log_weights.ravel()[: chains.count]
    widths = np.full(chains.count, chains.windows.width)
    return scores(
        evidence + log_totals.sum(axis=1), gains, chains.counts, widths, chains.model.frequencies
    )


def matrices_of(counts: np.ndarray, widths: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """`[motif, column, letter]`: frequencies, which past a motif's width are the background's."""
    counts = counts * (np.arange(counts.shape[1]) < widths[:, None])[..., None]
    return (counts + frequencies) / (counts.sum(axis=2, keepdims=True) + 1)


def _information(
    matrices: np.ndarray, sites: np.ndarray, widths: np.ndarray, frequencies: np.ndarray
) -> np.ndarray:
    """Relative entropy in nats, less roughly what as many random sites would show."""
    alphabet_size = len(frequencies)
    chance = (alphabet_size - 1) / (2 * sites + 2) * np.minimum(sites / alphabet_size, 1) * widths
    return (matrices * np.log(matrices / frequencies)).sum(axis=(1, 2)) - chance


def self_likeness(departures: np.ndarray) -> np.ndarray:
    periods = range(1, min(_LONGEST_PERIOD + 1, departures.shape[1]))
    shifted = [np.einsum("cwk,cwk->c", departures[:, k:], departures[:, :-k]) for k in periods]
    return np.max(shifted, axis=0) / (np.einsum("cwk,cwk->c", departures, departures) + 1e-9)
