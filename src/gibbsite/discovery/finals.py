"""What becomes of the search's best candidates: they are sampled, judged and placed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gibbsite.discovery.draws import (
    listed_draws,
    listed_schedule,
    sweep_everything,
    swept_draws,
)
from gibbsite.discovery.placing import Place, preferences
from gibbsite.discovery.posterior import Posterior, summarise
from gibbsite.discovery.problem import Problem
from gibbsite.discovery.rivals import markov_discounts
from gibbsite.discovery.search import Field
from gibbsite.discovery.significance import Verdict, doubt, judge
from gibbsite.discovery.tuning import TUNING
from gibbsite.gibbs import MIXED
from gibbsite.model.places import GAPS, ZONES
from gibbsite.model.windows import ZOOPS
from gibbsite.sample.listed import Schedule, run_chains
from gibbsite.sample.probabilities import site_probabilities
from gibbsite.sample.shortlist import bars_for, shortlist
from gibbsite.sample.sieve import Shortlists
from gibbsite.sample.surroundings import Sites, typical_sites
from gibbsite.sample.tallies import NO_ANCHOR, Tallies

_HIGHEST_BAR, _LIST, _CHEAP_LIST = 0.02, 4000, 50_000
_JUDGING = Schedule(chains=8, sweeps=4, kept=4)  # for a motif that was sampled in a full sweep


class Finalist(NamedTuple):
    posterior: Posterior
    verdict: Verdict
    place: Place | None
    rank: int
    score: float
    control_share: float | None


def sample_and_judge(
    problem: Problem,
    field: Field,
    claims: np.ndarray,
    rng: np.random.Generator,
    advance: Callable[[float], None],
) -> list[Finalist]:
    """In the field's order. A candidate with no room for a site drops out."""
    swept, posteriors = sweep_everything(problem, field.motifs), {}
    for turn, row in enumerate(np.flatnonzero(swept).tolist()):
        # Those of lesser motifs too, or a chain that starts at random could move on to one of them.
        corpus = problem.evidence.masking((claims > 0) & (claims != field.ranks[row]))
        start, patient = field.motifs.select(np.array([row])), field.scores[row] >= 0 and turn < 3

        def progress(done: int, sweeps: int, turn: int = turn) -> None:
            advance((turn + done / sweeps) / len(swept))

        if draws := swept_draws(problem, corpus, start, patient, rng, progress):
            posteriors[row] = summarise(draws, rng)
    found: list[Finalist] = []
    if posteriors:
        means = Tallies.joined(*(p.draws.select(slice(1)) for p in posteriors.values()))
        part = field.select(np.array(list(posteriors)))._replace(motifs=means)
        found += _on_shortlists(problem, part, list(posteriors.values()), claims, rng)
    faint = field.evidence < -TUNING.hope
    for rows in (np.flatnonzero(~swept & ~faint), np.flatnonzero(~swept & faint)):
        found += _on_shortlists(problem, field.select(rows), [], claims, rng) if len(rows) else []
    return sorted(found, key=lambda finalist: -finalist.rank)


def _sample_until_mixed(
    problem: Problem, field: Field, lists: Shortlists, rng: np.random.Generator
) -> tuple[list[Posterior], np.ndarray]:
    """With the evidence. Chains that have not mixed run again for longer, if that is cheap."""
    pieces, model = problem.sampled, problem.model_for(problem.site_model)

    def sample(part: Field, own: Shortlists, patience: int) -> tuple[list[Posterior], np.ndarray]:
        schedule = listed_schedule(problem, patience, part.evidence.max() < -TUNING.hope)
        trace = run_chains(pieces, model, own, part.motifs, schedule, rng)
        gains = part.gains if problem.searched.site_model == ZOOPS else None
        draws = listed_draws(problem, part.motifs, trace, schedule.sweeps, gains)
        return [summarise(each, rng) for each in draws], trace.evidence

    posteriors, evidence = sample(field, lists, 1)
    rough = np.array([(posterior.convergence.r_hat or 0) > MIXED for posterior in posteriors])
    rows = np.flatnonzero(rough & (field.evidence > 0) & (np.diff(lists.offsets) < _CHEAP_LIST))
    if len(rows) and TUNING.patience > 1 and problem.options.sweeps is None:
        longer, _ = sample(field.select(rows), lists.select(rows), TUNING.patience)
        for row, posterior in zip(rows.tolist(), longer, strict=True):
            posteriors[row] = posterior
    return posteriors, evidence


def _on_shortlists(
    problem: Problem,
    field: Field,
    posteriors: list[Posterior],
    claims: np.ndarray,
    rng: np.random.Generator,
) -> list[Finalist]:
    """If their posteriors are known already, the chains only weigh the evidence."""
    pieces, model, motifs = problem.sampled, problem.model_for(problem.site_model), field.motifs
    lists = shortlist(
        pieces, model, motifs, bars_for(motifs, _LIST, _HIGHEST_BAR), rng, claims, field.ranks
    )
    if posteriors:
        evidence = run_chains(pieces, model, lists, motifs, _JUDGING, rng).evidence
    else:
        posteriors, evidence = _sample_until_mixed(problem, field, lists, rng)
    means = Tallies.joined(*(posterior.draws.select(slice(1)) for posterior in posteriors))

    def sites_under(tallies: Tallies) -> Sites:
        chances = site_probabilities(pieces, model, lists, tallies, rng).sites
        return typical_sites(pieces, lists, chances, means.spans, np.arange(means.size))

    doubts = field.doubts
    if pieces.site_model == ZOOPS:  # the chains may have moved on to something vaguer
        doubts = doubt(
            means.sites, site_probabilities(pieces, model, lists, means, rng).gains[:, 0]
        )

    # A preference is tested on sites that were drawn without it, or they would confirm any.
    even = means.places.copy()
    even[:, ZONES:GAPS] = 0
    either_strand = sites_under(means._replace(places=even))
    anywhere = sites_under(means._replace(anchors=np.full(means.size, NO_ANCHOR)))
    places = preferences(pieces, list(problem.anchors), means, anywhere, either_strand)
    # A chain that gives such sites has learned to spell the motif, and is no rival.
    plain = evidence.mean(axis=(1, 2)) > TUNING.unmistakable * means.sites
    discounts = markov_discounts(problem, either_strand) * ~plain
    contrasts, scores = None, [float(each.convergence.scores.max()) for each in posteriors]
    usual: list[float | None] = [None] * len(scores)
    if problem.contrast:
        gains = problem.contrast.gains(problem.model_for(ZOOPS), means, rng)
        contrasts, usual = gains.nats * np.sqrt(gains.shares), gains.usual.tolist()
        scores = field.scores.tolist() if field.scores.any() else scores
    verdicts = judge(evidence, doubts, discounts, contrasts)
    return list(map(Finalist, posteriors, verdicts, places, field.ranks.tolist(), scores, usual))
