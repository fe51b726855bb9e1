"""Peptides of about one length may be of several classes, as from several MHC alleles.

One motif would blend them, and claim every peptide. So they are first fitted as a mixture. Their
two ends are what bind, so the longer ones have a gap in the middle.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gibbsite.discovery.draws import Draws, listed_schedule
from gibbsite.discovery.entries import Entry
from gibbsite.discovery.finals import Finalist
from gibbsite.discovery.mixture import Fit, fits_of, spell
from gibbsite.discovery.posterior import summarise
from gibbsite.discovery.problem import Problem
from gibbsite.discovery.shape import reshaped
from gibbsite.discovery.significance import judge
from gibbsite.discovery.sites import Calls
from gibbsite.discovery.tuning import TUNING
from gibbsite.limits import MAX_CLASSES
from gibbsite.model.places import GAPS, PLACES
from gibbsite.model.priors import anchor_prior
from gibbsite.model.similarity import all_overlaps, departures
from gibbsite.sample.classes import Mixed, run_classes
from gibbsite.sample.state import Model
from gibbsite.sample.surroundings import Sites
from gibbsite.sample.tallies import Tallies


class _Cores(NamedTuple):
    """The two ends of each peptide that is long enough."""

    records: np.ndarray
    gaps: np.ndarray
    evidence: np.ndarray  # [peptide, column]
    everything: np.ndarray

    @property
    def middle(self) -> int:
        return (self.evidence.shape[1] + 1) // 2


def classes_of(problem: Problem, rng: np.random.Generator) -> list[Entry]:
    """None, unless there are two or more."""
    if not (cores := _cores(problem)):
        return []
    counted = np.flatnonzero((cores.evidence < problem.evidence.alphabet_size).any(axis=1))
    peptides = cores.evidence[counted]
    model = _model(problem, peptides)
    fits = fits_of(peptides, model, MAX_CLASSES, TUNING.class_gain, rng)
    if len((best := fits[-1]).counts) < 2 or not _are_motifs(best, model.frequencies):
        return []
    chains, sweeps, kept, *_ = listed_schedule(problem)
    counts, sizes = (np.repeat(start[None], chains, axis=0) for start in best[:2])
    mixed = run_classes(peptides, model, counts, sizes, (sweeps, kept), rng)
    chances = _chances(cores, mixed, counted)
    (verdict,) = judge(np.array([[best.evidence - fits[-2].evidence]]))
    found = []
    for k, columns in enumerate(_columns(problem, peptides, best)):
        called = np.flatnonzero((chances.argmax(axis=1) == k) & (chances[:, k] > 0))
        gaps = cores.gaps[called]
        starts = problem.evidence.offsets[cores.records[called]] + columns.start
        starts += gaps * (columns.start >= cores.middle)
        gaps = gaps * (columns.start < cores.middle < columns.stop)
        calls = Calls(
            starts, np.zeros(len(called), np.bool_), chances[called, k], gaps, chances[:, k].sum()
        )
        draws = _draws(problem, model, mixed, k, columns, sweeps)
        if gaps.any():
            draws.start.spacers[0] = cores.middle - columns.start, gaps.min(), gaps.max()
            draws.start.places[0] = np.bincount(GAPS + gaps, minlength=PLACES)
        posterior = summarise(draws, rng)
        found.append(
            Entry(Finalist(posterior, verdict, None, 0, float(draws.scores.max()), None), calls)
        )
    return found


def _cores(problem: Problem) -> _Cores | None:
    corpus, options = problem.evidence, problem.options
    if corpus.alphabet_size == 4 or options.model in ("oops", "anr") or options.textbook:
        return None
    length, longest = np.quantile(corpus.lengths, [0.05, 0.95], method="nearest")
    spread = TUNING.bulge * (options.gap is None)
    alike = problem.narrowest <= length <= TUNING.longest_peptide and longest <= length + spread
    if not alike or options.gaps or len(corpus.start_prior):
        return None
    records = np.flatnonzero((length <= corpus.lengths) & (corpus.lengths <= length + 2 * spread))
    gaps, columns = corpus.lengths[records] - length, np.arange(length)
    positions = corpus.offsets[records, None] + columns + gaps[:, None] * (2 * columns >= length)
    return _Cores(records, gaps, corpus.codes[positions], problem.everything.codes[positions])


def _columns(problem: Problem, peptides: np.ndarray, fit: Fit) -> list[slice]:
    """Those that each class reports."""
    count, length = peptides.shape
    codes, offsets = peptides.ravel(), length * np.arange(count + 1)
    corpus = replace(
        problem.evidence, codes=codes, offsets=offsets, rarity=np.ones(len(codes), np.float32)
    )
    members = (length * np.flatnonzero(fit.labels == k) for k in range(len(fit.counts)))
    sites = Sites.joined([Sites.of(corpus, own, 0 * own, length) for own in members])
    shapes, firsts = reshaped(problem, corpus, sites, [])
    widths = np.minimum(shapes.widths, length)
    firsts = np.clip(firsts, 0, length - widths)
    return list(map(slice, firsts.tolist(), (firsts + widths).tolist()))


def _model(problem: Problem, peptides: np.ndarray) -> Model:
    """With the background of the columns that are no anchors, unless the user gave one."""
    options, model = problem.options, problem.priors
    if options.background != "auto" or problem.contrast:
        return model
    counts = spell(peptides, len(model.frequencies)).sum(axis=0, dtype=np.float64)
    usual = np.median(counts, axis=0)
    free = counts <= usual + 3 * np.sqrt(usual + 1)
    frequencies = (counts.sum(axis=0, where=free) + 1) / free.sum(axis=0)
    model = model._replace(frequencies=frequencies / frequencies.sum())
    if options.prior is None and options.pseudocount is None:
        model = model._replace(columns=anchor_prior(model.frequencies))
    return model


def _are_motifs(fit: Fit, frequencies: np.ndarray) -> bool:
    """They are not if they are one motif in several places, or differ only in composition."""
    cells = departures(fit.counts, frequencies)
    alike = all_overlaps(list(cells), cells, 1)
    moved = (alike.likeness >= TUNING.agreement) & (alike.shift != 0)
    overall = cells.shape[1] * (cells.mean(axis=1) ** 2).sum(axis=1) / (cells**2).sum(axis=(1, 2))
    return bool(fit.evidence > 0 and not moved.any() and overall.max() < TUNING.compositional)


def _chances(cores: _Cores, mixed: Mixed, counted: np.ndarray) -> np.ndarray:
    """`[peptide, class]`. A copy, which was not counted, gets those of its original."""
    peptides = cores.everything
    kinds = np.unique(peptides.view(f"V{peptides.shape[1]}"), return_inverse=True)[1].ravel()
    by_kind = np.zeros((kinds.max() + 1, mixed.chances.shape[2]))
    by_kind[kinds[counted]] = mixed.chances.mean(axis=0)
    return np.minimum(by_kind[kinds], 1)


def _draws(
    problem: Problem, model: Model, mixed: Mixed, k: int, columns: slice, sweeps: int
) -> Draws:
    counts, sites = mixed.counts[:, :, k, columns].swapaxes(0, 1), mixed.sizes[:, :, k].T
    start = Tallies.of([counts[-1, 0]], problem.widest, problem.evidence.alphabet_size)
    scores = mixed.evidence.mean(axis=1) * sites.mean() / mixed.sizes[0, 0, :-1].sum()
    run = start, model, "blocked", sweeps, problem.sequences, problem.sequences
    return Draws(
        *run,
        np.ones(len(scores), np.bool_),
        scores,
        counts,
        None,
        sites,
        np.ones(sites.shape, np.bool_),
    )
