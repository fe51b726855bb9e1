"""Sampling a motif's posterior, and summing up the draws once they are in phase."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gibbsite.alphabet import information
from gibbsite.compiled.random import new_streams
from gibbsite.discovery.arena import Arena
from gibbsite.discovery.evidence import random_part
from gibbsite.discovery.problem import Problem
from gibbsite.discovery.score import scores_of
from gibbsite.discovery.search import Candidate
from gibbsite.gibbs import worst_mixing
from gibbsite.model.corpus import Corpus
from gibbsite.model.dirichlet import columns_given
from gibbsite.model.similarity import departures, overlaps
from gibbsite.model.windows import ANR, Windows, windows_of
from gibbsite.sample.chains import Chains
from gibbsite.sample.state import NO_MIRROR, Model
from gibbsite.sample.surroundings import surroundings

_SAMPLED_LETTERS = 200_000
_DRAWS_PER_CHAIN = 30
_SUMMARY_DRAWS = 256
_AGREEMENT = 0.75  # the likeness at which a draw is of the same motif
_SETTLED = 0.8  # the share of its draws that a chain must spend on the motif to agree
_LOOKUP_BUDGET = 4e7  # per group of chains
_FEW_RECORDS = {4: 30, 20: 100}


@dataclass(frozen=True, eq=False)
class Convergence:
    """How the chains behind a motif behaved.

    Attributes:
        sampler: "blocked" or "collapsed".
        sweeps: Sweeps per chain, burn-in included.
        sequences: How many sequences the chains ran on.
        scores: Each chain's score.
        seeded: Whether each chain began at the search's result, and not at random.
        agrees: Whether each chain spent most of its draws on the reported motif.
        trace: `[draw, chain]`: the mean score, in bits, that the drawn matrix's sites would get
            under the reported one.
        r_hat: Split R-hat over the chains that agree and score about as well as the best:
            the worse of `trace` and the site rate.
            None if there are too few draws or no such chain.
        effective_draws: The effective sample size, likewise.
    """

    sampler: str
    sweeps: int
    sequences: int
    scores: np.ndarray
    seeded: np.ndarray
    agrees: np.ndarray
    trace: np.ndarray
    r_hat: float | None
    effective_draws: float | None

    @property
    def best_chain(self) -> int:
        return int(self.scores.argmax())


@dataclass(frozen=True, eq=False)
class Posterior:
    windows: Windows
    model: Model
    mirror: int
    counts: np.ndarray  # [draw, column, letter]: draws of the motif, in phase, in random order
    mean: np.ndarray
    interval: np.ndarray  # [lower and upper, column, letter]
    bits_interval: np.ndarray  # [lower and upper, column]
    background: np.ndarray
    convergence: Convergence


def sample_posterior(
    problem: Problem, arena: Arena, start: Candidate | None, progress: Callable[[int, int], None]
) -> Posterior | None:
    """Half the chains begin at `start` and half at random. None if no site fits anywhere."""
    options, corpus, rng = problem.options, _sampled_part(problem), arena.rng
    width, mirror = (start.width, start.mirror) if start else (problem.widest, NO_MIRROR)
    sampler = _sampler(problem, corpus, mirror)
    windows = windows_of(corpus, width, problem.site_model, words=sampler == "blocked")
    if not windows.usable.any():
        return None
    model = problem.model_for(corpus, problem.site_model)
    chains = Chains(windows, model, options.chains, rng)
    seeded = np.arange(options.chains) < (-(-options.chains // 2) if start else 0)
    first = np.zeros((options.chains, width, corpus.letters), np.int32)
    first[seeded] = start.counts if start else 0
    chains.start_from(first, mirror)

    sweeps = options.sweeps or _suitable_sweeps(windows, corpus, sampler, start)
    kept = min(_DRAWS_PER_CHAIN, sweeps - sweeps // 3)
    thin = (sweeps - sweeps // 3) // kept
    begun = chains.counts
    trace = chains.run(
        sampler,
        shifts=options.shifts,
        observe=lambda: {"counts": chains.counts, "starts": chains.starts},
        sweeps=sweeps,
        burn_in=sweeps - kept * thin,
        thin=thin,
        progress=progress,
    )
    # A chain on a faint motif may wander off, so it scores as the best of three checkpoints.
    checkpoints = np.concatenate([begun, trace["counts"][kept // 2], trace["counts"][-1]])
    scored = arena.climb(checkpoints, mirror, sweeps=1)
    scores = scores_of(scored)
    reference, scores = scored.counts[scores.argmax()], scores.reshape(3, -1).max(axis=0)
    aligned, same = _put_in_phase(windows, corpus, reference, trace["counts"], trace["starts"])
    agrees = same.mean(axis=0) >= _SETTLED
    # A chain that holds only part of the motif sits in a mode of negligible mass.
    level = scores >= scores.max() - max(5, 0.03 * scores.max())
    pooled = aligned[same & level] if (same & level).any() else reference[None]
    chosen = rng.permutation(pooled)[:_SUMMARY_DRAWS]

    background = _background(model, corpus, chosen)
    mean = _frequencies(model, chosen, mirror, rng, mean=True).mean(axis=0)
    spread = _frequencies(model, np.resize(chosen, (_SUMMARY_DRAWS, *mean.shape)), mirror, rng)
    interval, bits_interval = (
        _interval(spread, mean),
        _interval(information(spread), information(mean)),
    )

    draws = _frequencies(model, aligned.reshape(-1, *mean.shape), mirror, rng)
    bits = np.einsum("dcwk,wk->dc", draws.reshape(aligned.shape), np.log2(mean / background))
    sites = trace["counts"][:, :, 0].sum(axis=2)
    rates = rng.beta(model.rate_hits + sites, model.rate_misses + windows.trials - sites)
    mixing = worst_mixing(np.stack([bits, rates], axis=2)[:, agrees & level])
    convergence = Convergence(sampler, sweeps, len(corpus), scores, seeded, agrees, bits, *mixing)
    return Posterior(
        windows, model, mirror, chosen, mean, interval, bits_interval, background, convergence
    )


def _interval(draws: np.ndarray, estimate: np.ndarray) -> np.ndarray:
    """The central 90%. A very skewed posterior has its mean outside that, so it is stretched."""
    lower, upper = np.sort(draws, axis=0)[[round(share * len(draws)) for share in (0.05, 0.95)]]
    return np.stack([np.minimum(lower, estimate), np.maximum(upper, estimate)])


def _sampled_part(problem: Problem) -> Corpus:
    evidence = problem.evidence
    if problem.options.all_evidence:
        return evidence
    chosen = random_part(evidence.lengths, _SAMPLED_LETTERS, problem.options.seed)
    return evidence.stretches(evidence.offsets[chosen], evidence.lengths[chosen])


def _sampler(problem: Problem, corpus: Corpus, mirror: int) -> str:
    """With few records, drawn frequencies cling to the present sites; see bench/samplers.py."""
    if problem.options.sampler != "auto":
        return problem.options.sampler
    few = len(corpus) <= _FEW_RECORDS[corpus.letters]
    return "collapsed" if few and mirror == NO_MIRROR and problem.site_model != ANR else "blocked"


def _suitable_sweeps(
    windows: Windows, corpus: Corpus, sampler: str, start: Candidate | None
) -> int:
    """Whole multiples of the fewest that give a full set of draws. Small inputs afford more."""
    least = _DRAWS_PER_CHAIN * 3 // 2
    if start and start.score < 0:  # probably noise, and not worth the wait
        return least
    cost = len(windows.weights) * windows.lookups
    cost += (len(corpus) if sampler == "collapsed" else 32) * windows.width * corpus.letters * 30
    return least * int(np.clip(_LOOKUP_BUDGET // cost // least, 1 + (cost < 5e6), 6))


def _put_in_phase(
    windows: Windows, corpus: Corpus, reference: np.ndarray, counts: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each draw's counts in the reference's phase and strand, and whether it is the same motif."""
    shape, frequencies = counts.shape, corpus.frequencies
    counts, starts = (
        counts.reshape(-1, *reference.shape).copy(),
        starts.reshape(-1, starts.shape[2]),
    )
    fit = overlaps(
        departures(reference, frequencies), departures(counts, frequencies), corpus.strands
    )
    agreeing = fit.likeness >= _AGREEMENT
    moved = agreeing & (fit.shift != 0)
    steps = np.where(fit.flipped, fit.shift, -fit.shift)[moved]
    counts[moved] = surroundings(windows, starts[moved], steps, reference.shape).counts
    counts[fit.flipped] = counts[fit.flipped, ::-1, ::-1]
    return counts.reshape(shape), agreeing.reshape(shape[:2])


def _frequencies(
    model: Model, counts: np.ndarray, mirror: int, rng: np.random.Generator, mean: bool = False
) -> np.ndarray:
    counts = counts.astype(np.int64)
    if mirror != NO_MIRROR:
        paired = 2 * np.arange(counts.shape[1]) != mirror
        counts = counts + counts[:, ::-1, ::-1] * paired[:, None]
    out = np.empty(counts.shape)
    streams = new_streams(rng, len(counts))
    columns_given(len(counts), model.columns, counts, streams, mean, out, work=20 * out.size)
    return out


def _background(model: Model, corpus: Corpus, counts: np.ndarray) -> np.ndarray:
    """The fixed frequencies or, if chains re-estimate them, their posterior mean."""
    if not model.sampled:
        return model.frequencies
    in_sites = np.bincount(model.classes, counts.sum(axis=1).mean(axis=0))
    rest = np.maximum(np.rint(model.composition - in_sites), 0).astype(np.int64)[None, None]
    shares = np.empty(rest.shape)
    columns_given(1, model.background, rest, np.zeros((1, 8), np.uint64), True, shares)
    return shares[0, 0, model.classes] * rest.size / corpus.letters
