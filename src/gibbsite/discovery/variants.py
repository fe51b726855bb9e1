"""One motif that blends two, as TGACKYMA does TGACTCA and TGACGTCA."""

import numpy as np

from gibbsite.discovery.claims import FOR_GOOD
from gibbsite.discovery.entries import Entry, entries_for, novel
from gibbsite.discovery.mixture import dependence, fits_of, spell
from gibbsite.discovery.placing import anchored
from gibbsite.discovery.problem import Problem
from gibbsite.discovery.search import Field
from gibbsite.discovery.shape import reshaped
from gibbsite.discovery.tuning import TUNING
from gibbsite.model.similarity import departures
from gibbsite.sample.surroundings import letters_at
from gibbsite.sequences import positions_in

_FLANK = 2


def variants_of(
    problem: Problem, entry: Entry, field: Field, claims: np.ndarray, rng: np.random.Generator
) -> list[Entry]:
    """Its parts, if its sites fall into classes that are each a motif; else itself.

    Each is sampled away from the other's sites. `field` holds the candidate that it came from.
    """
    corpus, options, width = problem.evidence, problem.options, len(entry.counts)
    size, suited = corpus.alphabet_size, not options.textbook and options.model != "oops"
    suited &= size == 4 or width <= TUNING.blended_residues
    if not suited or not entry.significant or options.motifs == 1:
        return [entry]
    sites = entry.sites_in(corpus)
    spelled = letters_at(corpus, sites, np.arange(-_FLANK, width + _FLANK))
    least = TUNING.variant_gain * len(spelled) + TUNING.class_gain
    if (
        dependence(spell(spelled, size)).max() < least / 9 + TUNING.class_gain
    ):  # as for nearly every motif
        return [entry]
    fit = fits_of(spelled, problem.priors, 2, least, rng)[-1]
    if len(fit.counts) < 2 or (size > 4 and _are_related(fit.counts, corpus.frequencies)):
        return [entry]
    parent, variants = field.select(np.flatnonzero(field.ranks == entry.finalist.rank)[:1]), []
    for k, share in enumerate(fit.sizes[:2] / fit.sizes[:2].sum()):
        own, others, kept_off = (
            sites.select(fit.labels == k),
            sites.starts[fit.labels == 1 - k],
            claims.copy(),
        )
        np.maximum.at(kept_off, positions_in(others >> 1, np.full(len(others), width)), FOR_GOOD)
        motif, shifts = reshaped(problem, corpus, own, [])
        motif = anchored(problem.searched, motif, own, shifts)
        part = parent._replace(motifs=motif, scores=parent.scores * share)
        for each in entries_for(problem, part, kept_off, rng):
            stayed = int(
                np.isin(each.middles, entry.positions).sum()
            )  # a chain may find another motif
            if each.significant and 2 * stayed > len(each.middles):
                variants += variants_of(problem, each, part, kept_off, rng)
    distinct = novel(corpus, [], [each.counts for each in variants], np.ones(len(variants), bool))
    return variants if len(distinct) == len(variants) > 1 else [entry]


def _are_related(counts: np.ndarray, frequencies: np.ndarray) -> bool:
    """The subfamilies of a protein family are, and share one motif."""
    a, b = departures(counts, frequencies)
    return bool((a * b).sum() > TUNING.unrelated * np.sqrt((a * a).sum() * (b * b).sum()))
