"""The search for motifs and their shapes. It is heuristic, and reports no draws.

It goes in rounds. In each, one pass over the evidence gives every candidate a shortlist, on which a
chain climbs. The best distinct candidates are framed anew around their informative columns, claim
their sites, and go on. New seeds join from the words that no candidate accounts for.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gibbsite.discovery.census import Words, census, explained
from gibbsite.discovery.claims import claim, ranks_in_order, unclaimed_columns
from gibbsite.discovery.explore import explore
from gibbsite.discovery.flanks import without_families
from gibbsite.discovery.placing import anchored
from gibbsite.discovery.problem import Problem
from gibbsite.discovery.repeats import Repeat
from gibbsite.discovery.score import contrasted, scores
from gibbsite.discovery.shape import MARGIN, distinct, reshaped
from gibbsite.discovery.significance import doubt
from gibbsite.discovery.tuning import TUNING
from gibbsite.model.windows import ZOOPS
from gibbsite.sample.listed import Schedule, run_chains
from gibbsite.sample.probabilities import Probabilities, site_probabilities
from gibbsite.sample.shortlist import bars_for, shortlist
from gibbsite.sample.sieve import Shortlists
from gibbsite.sample.surroundings import Sites, typical_sites
from gibbsite.sample.tallies import Tallies

_REFITTING_ROUND = 2
_HIGHEST_BAR, _LIST = 0.09, 4000  # lists are about this long, where the bar allows
_MOST_CANDIDATES, _FEWEST_SITES = 200, 5


class Field(NamedTuple):
    """Candidates, best first."""

    motifs: Tallies
    scores: np.ndarray
    evidence: np.ndarray  # log Bayes factors, less the doubts
    doubts: np.ndarray  # see `doubt`
    gains: np.ndarray  # see `Probabilities`
    shares: np.ndarray  # see `Gains`
    ranks: np.ndarray  # under which they hold their claims, or 0

    @classmethod
    def of(cls, motifs: Tallies) -> "Field":
        """Untried, and with no claims."""
        count = motifs.size
        return cls(
            motifs,
            np.zeros(count),
            np.zeros(count),
            np.zeros(count),
            np.zeros((count, 2)),
            np.ones(count),
            np.zeros(count, np.uint8),
        )

    def joined(self, other: "Field") -> "Field":
        values = map(np.concatenate, zip(self[1:], other[1:], strict=True))
        return Field(Tallies.joined(self.motifs, other.motifs), *values)

    def select(self, rows: np.ndarray) -> "Field":
        return Field(self.motifs.select(rows), *(values[rows] for values in self[1:]))


def climb(
    problem: Problem,
    motifs: Tallies,
    claims: np.ndarray,
    ranks: np.ndarray,
    rng: np.random.Generator,
    patient: bool = False,
) -> tuple[Field, Shortlists, Probabilities]:
    """One chain for each motif, on a new shortlist. The field is in their order.

    A `patient` chain runs on, so that chance has less say in which of two faint motifs is better.
    """
    pieces, model = problem.searched, problem.model_for(problem.searched.site_model)
    bars = bars_for(motifs, _LIST, _HIGHEST_BAR)
    lists = shortlist(pieces, model, motifs, bars, rng, claims, ranks)
    more = patient * TUNING.climbing_sweeps
    schedule = Schedule(chains=1, sweeps=TUNING.climbing_sweeps + more, kept=3 + more, mean=True)
    trace = run_chains(pieces, model, lists, motifs, schedule, rng)
    motifs, evidence = trace.draws.means(schedule.kept), trace.evidence.mean(axis=(1, 2))
    chances = site_probabilities(pieces, model, lists, motifs, rng)
    gains = chances.gains if pieces.site_model == ZOOPS else None
    score = scores(evidence, gains, motifs.counts[..., 0], motifs.widths, model.frequencies)
    doubts = np.zeros(motifs.size) if gains is None else doubt(motifs.sites, gains[:, 0])
    field = Field(
        motifs, score, evidence - doubts, doubts, chances.gains, np.ones(motifs.size), ranks
    )
    return field, lists, chances


def _going_on(evidence: np.ndarray, hopefuls: int) -> np.ndarray:
    """All that are near to significance, and the first few of the others."""
    near = evidence > -TUNING.hope
    return near | (np.cumsum(~near) <= hopefuls)


class Search:
    """`claims` holds what is already taken. The search adds its candidates' claims, and repeats."""

    def __init__(
        self, problem: Problem, claims: np.ndarray, repeats: list[Repeat], rng: np.random.Generator
    ) -> None:
        self.problem, self.claims, self.rng = problem, claims, rng
        self.repeats = repeats
        self.seeds_per_round = int(np.clip(len(claims) ** 0.5 / 25, *TUNING.seeds))

    def run(self, least: int, advance: Callable[[float, int], None]) -> Field:
        """At least `least` candidates stay in, where there are so many."""
        seeds, words = self._survey()
        field = Field.of(seeds.select(slice(0)))
        for round_ in range(TUNING.rounds):
            if round_ == _REFITTING_ROUND and len(dominant := self._dominant(field)):
                self.problem = self.problem.fitted_outside(np.isin(self.claims, dominant))
                seeds, words = self._survey()
            elif round_:
                seeds, words = seeds.select(slice(0)), self._unexplained(words, field)
            if round_ < TUNING.seeded_rounds:
                chosen, words = self._next_seeds(words)
                seeds = Tallies.joined(seeds, chosen)
            entrants = field.joined(Field.of(seeds))
            if not entrants.motifs.size:
                break
            hopefuls = least + (TUNING.hopefuls >> max(round_ - TUNING.seeded_rounds + 2, 0))
            before, field = field, self._round(entrants, hopefuls, last=round_ == TUNING.rounds - 1)
            field = self._with_earlier(field, before, hopefuls)
            advance((round_ + 1) / TUNING.rounds, int((field.evidence > TUNING.clear).sum()))
        field = field.select(np.flatnonzero(np.isfinite(field.evidence)))
        faint = field.ranks == 0
        field.ranks[faint] = 1 + np.arange(faint.sum())[::-1]
        return field

    def _survey(self) -> tuple[Tallies, Words]:
        """Seeds from single windows, and words for more, from the letters that are not claimed."""
        problem, corpus = self.problem, self.problem.evidence
        seeded = problem.options.init == "seeded"
        seeds = Tallies.blank(0, problem.widest, corpus.alphabet_size)
        most = TUNING.explored_bases if corpus.alphabet_size == 4 else TUNING.explored_residues
        if (len(corpus.codes) <= most and not problem.has_many_records) or not seeded:
            seeds = explore(problem, corpus.masking(self.claims > 0), self.rng)
        usual = problem.contrast.usual_counts if problem.contrast else None
        words = census(problem.searched, self.claims, corpus.frequencies, problem.widest, usual)
        return seeds, words if seeded else words.select(slice(0))

    def _dominant(self, field: Field) -> np.ndarray:
        """The ranks of the best few, if so common as to bias the background and swamp the seeds."""
        common = field.motifs.sites * field.motifs.widths >= TUNING.dominant * len(self.claims)
        return field.ranks[np.logical_and.accumulate(common & (field.ranks > 0))]

    def _with_earlier(self, field: Field, before: Field, hopefuls: int) -> Field:
        """A chain soon wanders off a faint motif. That stays in as it was, if it scored better."""
        faint = before.select(np.flatnonzero(np.isfinite(before.evidence) & (before.evidence < 0)))
        both = field.joined(faint._replace(scores=faint.scores - TUNING.fading))
        both = both.select(np.lexsort((-both.scores, both.ranks == 0)))
        both = both.select(distinct(both.motifs, self.problem.evidence))
        both = both.select(np.argsort(-both.scores, kind="stable"))
        return both.select(_going_on(both.evidence, hopefuls))

    def _unexplained(self, words: Words, field: Field) -> Words:
        """Those that stand out from chance, and that no clear candidate accounts for."""
        corpus, words = self.problem.evidence, words.select(words.scores > -3)
        known, best = (
            field.motifs.select(field.evidence > TUNING.clear),
            slice(12 * self.seeds_per_round),
        )
        return words.without(
            np.flatnonzero(explained(words.select(best), known, corpus, TUNING.explained))
        )

    def _next_seeds(self, words: Words) -> tuple[Tallies, Words]:
        """The best words, and the rest. Kin of a better word wait their turn."""
        problem, corpus, count = self.problem, self.problem.evidence, self.seeds_per_round
        best = words.select(slice(6 * count))
        seeds = best.as_seeds(corpus.frequencies, problem.narrowest, problem.widest)
        chosen = np.flatnonzero(~explained(best, seeds, corpus, TUNING.akin, earlier=True))[:count]
        return seeds.select(chosen), words.without(chosen)

    def _round(self, entrants: Field, hopefuls: int, last: bool) -> Field:
        problem, rng, corpus = self.problem, self.rng, self.problem.evidence
        pieces = problem.searched
        arguments = entrants.motifs, self.claims, entrants.ranks, rng
        field, lists, chances = climb(problem, *arguments, patient=not entrants.ranks.any())
        motifs, score, evidence = field[:3]
        ranked = np.argsort(-score, kind="stable")
        ranked = ranked[motifs.sites[ranked] > min(len(pieces.records) // 100, _FEWEST_SITES)]
        ranked = ranked[distinct(motifs.select(ranked), corpus)]
        shares = entrants.shares
        if problem.contrast:
            fresh = ranked[entrants.evidence[ranked] <= TUNING.clear]  # a clear one stays as it is
            places = np.arange(len(fresh))
            tested = fresh[(places < min(hopefuls, TUNING.contrasted)) | (evidence[fresh] > 0)]
            gains = problem.contrast.gains(problem.model_for(ZOOPS), motifs.select(tested), rng)
            shares[fresh], shares[tested] = 0, gains.shares
            score = contrasted(score, shares)
            ranked = ranked[np.argsort(-score[ranked], kind="stable")]
        going_on = _going_on(evidence[ranked], hopefuls)
        ranked, ranks = ranked[going_on][:_MOST_CANDIDATES], np.zeros(motifs.size, np.uint8)
        ranks[ranked] = ranks_in_order(len(ranked)) * (evidence[ranked] > TUNING.clear * (not last))
        claim(self.claims, lists, chances, motifs.widths, ranks)
        field = field._replace(scores=score, shares=shares, ranks=ranks).select(ranked)
        return self._reframed(
            field, typical_sites(pieces, lists, chances.sites, motifs.widths, ranked)
        )

    def _reframed(self, field: Field, sites: Sites) -> Field:
        """With the width, ties and anchor that suit each candidate's sites outside repeats."""
        problem, sizes = self.problem, np.diff(sites.offsets)
        if problem.may_have_families:
            arguments = sites, self.claims, field.ranks, self.repeats
            sites, families = without_families(problem.everything, *arguments)
            self.repeats += families
            field.evidence[2 * np.diff(sites.offsets) < sizes] = -np.inf  # until it is fitted anew
        bounds = unclaimed_columns(self.claims, sites, field.ranks, MARGIN)
        motifs, shifts = reshaped(problem, problem.evidence, sites, [], bounds)
        field = field._replace(motifs=anchored(problem.searched, motifs, sites, shifts))
        return field.select(np.flatnonzero(motifs.sites > 0))
