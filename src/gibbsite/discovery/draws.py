"""Run the chains for one motif, and bring their draws into one phase and onto one strand."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gibbsite.compiled.lanes import LANES
from gibbsite.discovery.arena import Arena
from gibbsite.discovery.evidence import random_part
from gibbsite.discovery.problem import Problem
from gibbsite.discovery.score import scores_of
from gibbsite.discovery.search import Candidate
from gibbsite.model.corpus import Corpus
from gibbsite.model.similarity import departures, overlaps
from gibbsite.model.windows import ANR, Windows, windows_of
from gibbsite.sample.chains import Chains
from gibbsite.sample.state import NO_MIRROR, Model
from gibbsite.sample.surroundings import surroundings

_SAMPLED_LETTERS = 200_000
_DRAWS_PER_CHAIN = 30
_AGREEMENT = 0.75  # the likeness at which a draw is of the same motif
_LOOKUP_BUDGET = 4e7  # per group of chains
_FEW_RECORDS = {4: 30, 20: 100}


class Draws(NamedTuple):
    windows: Windows
    model: Model
    mirror: int
    sampler: str
    sweeps: int
    seeded: np.ndarray  # [chain]
    scores: np.ndarray  # [chain]
    best: np.ndarray  # [column, letter]: the best chain's counts, which set the phase
    counts: np.ndarray  # [draw, chain, column, letter]
    sites: np.ndarray  # [draw, chain]
    on_motif: np.ndarray  # [draw, chain]: whether it is the best chain's motif


def run_chains(
    problem: Problem, arena: Arena, start: Candidate | None, progress: Callable[[int, int], None]
) -> Draws | None:
    """Half the chains begin at `start` and half at random. None if no site fits anywhere."""
    options, corpus = problem.options, _sampled_part(problem)
    width, mirror = (start.width, start.mirror) if start else (problem.widest, NO_MIRROR)
    sampler = _sampler(problem, corpus, mirror)
    windows = windows_of(corpus, width, problem.site_model, words=sampler == "blocked")
    if not windows.usable.any():
        return None
    model = problem.model_for(corpus, problem.site_model)
    chains = Chains(windows, model, options.chains, arena.rng)
    seeded = np.arange(options.chains) < (-(-options.chains // 2) if start else 0)
    first = np.zeros((options.chains, width, corpus.letters), np.int32)
    first[seeded] = start.counts if start else 0
    chains.start_from(first, mirror)

    sweeps = options.sweeps or _suitable_sweeps(windows, corpus, sampler, start)
    kept = min(_DRAWS_PER_CHAIN, sweeps - sweeps // 3)
    thin, begun = (sweeps - sweeps // 3) // kept, chains.counts
    trace = chains.run(
        sampler,
        shifts=options.shifts,
        observe=lambda: {"counts": chains.counts, "starts": chains.state.starts},
        sweeps=sweeps,
        burn_in=sweeps - kept * thin,
        thin=thin,
        progress=progress,
    )
    # A chain on a faint motif may wander off, so it scores as the best of three checkpoints.
    checkpoints = np.concatenate([begun, trace["counts"][kept // 2], trace["counts"][-1]])
    scored = arena.climb(checkpoints, mirror, sweeps=1)
    scores = scores_of(scored)
    best, scores = scored.counts[scores.argmax()], scores.reshape(3, -1).max(axis=0)
    counts, on_motif = _put_in_phase(windows, corpus, best, trace["counts"], trace["starts"])
    sites = trace["counts"][:, :, 0].sum(axis=2)
    run = windows, model, mirror, sampler, sweeps
    return Draws(*run, seeded, scores, best, counts, sites, on_motif)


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
    """Each draw's counts in the reference's phase and strand, and whether it is the same motif.

    `starts` is `[draw, group, slot, lane]`.
    """
    shape, frequencies = counts.shape, corpus.frequencies
    counts = counts.reshape(-1, *reference.shape).copy()
    matrices = departures(reference, frequencies), departures(counts, frequencies)
    fit = overlaps(*matrices, corpus.strands)
    agreeing = fit.likeness >= _AGREEMENT
    moved = agreeing & (fit.shift != 0)
    steps = np.where(fit.flipped, fit.shift, -fit.shift)[moved]
    draw, chain = np.nonzero(moved.reshape(shape[:2]))
    starts = starts[draw, chain // LANES, :, chain % LANES]
    counts[moved] = surroundings(windows, starts, steps, reference.shape).counts
    counts[fit.flipped] = counts[fit.flipped, ::-1, ::-1]
    return counts.reshape(shape), agreeing.reshape(shape[:2])
