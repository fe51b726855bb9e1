"""Peptides of one length may be of several classes, as from several MHC alleles.

One motif would blend them, and claim every peptide. So they are first fitted as a mixture.
"""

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
from gibbsite.model.priors import anchor_prior
from gibbsite.model.similarity import all_overlaps, departures
from gibbsite.sample.classes import Mixed, run_classes
from gibbsite.sample.state import Model
from gibbsite.sample.surroundings import Sites
from gibbsite.sample.tallies import Tallies
from gibbsite.sequences import offsets_of


def classes_of(problem: Problem, rng: np.random.Generator) -> list[Entry]:
    """None, unless there are two or more."""
    corpus, options = problem.evidence, problem.options
    length = int(corpus.lengths[0])
    suited = (
        corpus.alphabet_size > 4 and length <= TUNING.longest_peptide and not np.ptp(corpus.lengths)
    )
    if (
        not suited
        or options.gaps
        or options.textbook
        or options.model in ("oops", "anr")
        or len(corpus.start_prior)
    ):
        return []
    peptides = corpus.codes.reshape(-1, length)
    counted = np.flatnonzero((peptides < corpus.alphabet_size).any(axis=1))
    model = _model(problem, peptides[counted])
    fits = fits_of(peptides[counted], model, MAX_CLASSES, TUNING.class_gain, rng)
    best = fits[-1]
    if len(best.counts) < 2 or not _are_motifs(best, model.frequencies):
        return []
    chains, sweeps, kept, *_ = listed_schedule(problem)
    starts = (np.repeat(start[None], chains, axis=0) for start in best[:2])
    mixed = run_classes(peptides[counted], model, next(starts), next(starts), (sweeps, kept), rng)
    members = [counted[best.labels == k] for k in range(len(best.counts))]
    records = np.concatenate(members)
    sites = Sites(
        offsets_of(list(map(len, members))),
        (2 * length * records).astype(np.int32),
        records,
        np.full(len(members), length),
    )
    shapes, firsts = reshaped(problem, corpus, sites, [])
    chances = _chances(problem, mixed, counted)
    (verdict,) = judge(np.array([[best.evidence - fits[-2].evidence]]), np.zeros(1), None)
    found = []
    for k, width in enumerate(np.minimum(shapes.widths, length).tolist()):
        first = int(np.clip(firsts[k], 0, length - width))
        draws = _draws(problem, model, mixed, k, slice(first, first + width), sweeps)
        called = np.flatnonzero((chances.argmax(axis=1) == k) & (chances[:, k] > 0))
        calls = Calls(
            length * called + first,
            np.zeros(len(called), np.bool_),
            chances[called, k],
            np.zeros(len(called), int),
            float(chances[:, k].sum()),
        )
        finalist = Finalist(
            summarise(draws, rng), verdict, None, 0, float(draws.scores.max()), None
        )
        found.append(Entry(finalist, calls))
    return found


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


def _chances(problem: Problem, mixed: Mixed, counted: np.ndarray) -> np.ndarray:
    """`[record, class]`. A copy, which was not counted, gets those of its original."""
    peptides = problem.everything.codes.reshape(len(problem.everything), -1)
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
