"""The search for motifs and their shapes. It is heuristic, and reports no draws.

It goes in rounds. In each, one pass over the evidence gives every candidate a shortlist, on which a
chain climbs. The best distinct candidates are framed anew around their informative columns, claim
their sites, and go on. New seeds join from the words that no candidate accounts for.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gibbsite.discovery.census import Words, census, explained
from gibbsite.discovery.claims import claim, ranks_in_order
from gibbsite.discovery.explore import SWEPT_LETTERS, explore
from gibbsite.discovery.flanks import without_families
from gibbsite.discovery.placing import anchored
from gibbsite.discovery.problem import Problem
from gibbsite.discovery.repeats import Repeat
from gibbsite.discovery.score import scores
from gibbsite.discovery.shape import distinct, reshaped
from gibbsite.discovery.significance import doubt
from gibbsite.model.windows import ZOOPS
from gibbsite.sample.listed import Schedule, run_chains
from gibbsite.sample.probabilities import site_probabilities
from gibbsite.sample.shortlist import bars_for, shortlist
from gibbsite.sample.surroundings import Sites, typical_sites
from gibbsite.sample.tallies import Tallies

_ROUNDS, _SEEDED_ROUNDS = 6, 4
_SETTLED, _COMMON = (
    2,
    0.01,
)  # after this many rounds, a motif on this share of the letters dominates
_CLIMB = Schedule(chains=1, sweeps=8, kept=3, mean=True)
_HOPEFULS = 16  # faint candidates that go on while seeds join; half as many each round after
_HIGHEST_BAR, _LIST = 0.09, 4000  # lists are about this long, where the bar allows
_CLEAR = 20.0  # nats: from here on a candidate claims its sites, and always goes on
HOPE = 8.0  # nats that more sweeps may add to a candidate's evidence
_MOST_CANDIDATES, _SPARE, _FEWEST_SITES = 200, 2, 5
_EXPLAINED, _AKIN = 0.4, 0.03  # shares of a word's excess: from a candidate; from a better word


class Field(NamedTuple):
    """Candidates, best first."""

    motifs: Tallies
    scores: np.ndarray
    evidence: np.ndarray  # log Bayes factors, less the doubts
    doubts: np.ndarray  # see `doubt`
    gains: np.ndarray  # see `Probabilities`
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
            np.zeros(count, np.uint8),
        )

    def joined(self, other: "Field") -> "Field":
        values = map(np.concatenate, zip(self[1:], other[1:], strict=True))
        return Field(Tallies.joined(self.motifs, other.motifs), *values)

    def select(self, rows: np.ndarray) -> "Field":
        return Field(self.motifs.select(rows), *(values[rows] for values in self[1:]))


class Search:
    """`claims` holds what is already taken. The search adds its candidates' claims, and repeats."""

    def __init__(
        self, problem: Problem, claims: np.ndarray, repeats: list[Repeat], rng: np.random.Generator
    ) -> None:
        self.problem, self.claims, self.rng = problem, claims, rng
        self.repeats = repeats
        self.seeds_per_round = int(np.clip(len(claims) ** 0.5 / 25, 24, 128))

    def run(self, least: int, advance: Callable[[float, int], None]) -> Field:
        """At least `least` candidates stay in, where there are so many."""
        seeds, words = self._survey()
        field = Field.of(seeds.select(slice(0)))
        for round_ in range(_ROUNDS):
            if round_ == _SETTLED and self._dominates(field):
                self.problem = self.problem.fitted_outside(self.claims == field.ranks[0])
                seeds, words = self._survey()
            elif round_:
                seeds, words = seeds.select(slice(0)), self._unexplained(words, field)
            if round_ < _SEEDED_ROUNDS:
                chosen, words = self._next_seeds(words)
                seeds = Tallies.joined(seeds, chosen)
            entrants = field.joined(Field.of(seeds))
            if not entrants.motifs.size:
                break
            hopefuls = least + (_HOPEFULS >> max(round_ - _SEEDED_ROUNDS + 2, 0))
            before, field = field, self._round(entrants, hopefuls, last=round_ == _ROUNDS - 1)
            if field.motifs.size < least + _SPARE:
                field = self._filled(field, before, least + _SPARE)
            advance((round_ + 1) / _ROUNDS, int((field.evidence > _CLEAR).sum()))
        return field.select(np.flatnonzero(np.isfinite(field.evidence)))

    def _survey(self) -> tuple[Tallies, Words]:
        """Seeds from single windows, and words for more, from the letters that are not claimed."""
        problem, corpus = self.problem, self.problem.evidence
        seeded = problem.options.init == "seeded"
        seeds = Tallies.blank(0, problem.widest, corpus.letters)
        if len(corpus.codes) <= SWEPT_LETTERS[corpus.letters] or not seeded:
            seeds = explore(problem, corpus.masking(self.claims > 0), self.rng)
        words = census(problem.searched, self.claims, corpus.frequencies, problem.widest)
        return seeds, words if seeded else words.select(slice(0))

    def _dominates(self, field: Field) -> bool:
        """Whether the best candidate is so common as to bias the background and swamp the seeds."""
        if not field.motifs.size or not field.ranks[0]:
            return False
        return field.motifs.sites[0] * field.motifs.widths[0] >= _COMMON * len(self.claims)

    def _filled(self, field: Field, before: Field, count: int) -> Field:
        """In a large input a chance motif soon loses its sites. It comes back as it last was."""
        faint = before.select(np.flatnonzero(np.isfinite(before.evidence) & (before.evidence < 0)))
        faint = faint._replace(ranks=np.ones(faint.motifs.size, np.uint8))
        both = field.joined(faint)
        return both.select(distinct(both.motifs, self.problem.evidence)[:count])

    def _unexplained(self, words: Words, field: Field) -> Words:
        """Those that stand out from chance, and that no clear candidate accounts for."""
        corpus, words = self.problem.evidence, words.select(words.scores > -3)
        known, best = field.motifs.select(field.evidence > _CLEAR), slice(12 * self.seeds_per_round)
        shares = explained(words.select(best), known, corpus.frequencies, corpus.strands)
        return words.without(np.flatnonzero(shares >= _EXPLAINED))

    def _next_seeds(self, words: Words) -> tuple[Tallies, Words]:
        """The best words, and the rest. Kin of a better word wait their turn."""
        problem, corpus, count = self.problem, self.problem.evidence, self.seeds_per_round
        best = words.select(slice(6 * count))
        seeds = best.as_seeds(corpus.frequencies, problem.narrowest, problem.widest)
        shares = explained(best, seeds, corpus.frequencies, corpus.strands, earlier=True)
        chosen = np.flatnonzero(shares < _AKIN)[:count]
        return seeds.select(chosen), words.without(chosen)

    def _round(self, entrants: Field, hopefuls: int, last: bool) -> Field:
        problem, rng, corpus = self.problem, self.rng, self.problem.evidence
        motifs, ranks = entrants.motifs, entrants.ranks
        pieces, model = problem.searched, problem.model_for(problem.searched.site_model)
        bars = bars_for(motifs, _LIST, _HIGHEST_BAR)
        lists = shortlist(pieces, model, motifs, bars, rng, self.claims, ranks)
        trace = run_chains(pieces, model, lists, motifs, _CLIMB, rng)
        motifs, evidence = trace.draws.means(_CLIMB.kept), trace.evidence.mean(axis=(1, 2))
        chances = site_probabilities(pieces, model, lists, motifs, rng)
        gains = chances.gains if pieces.site_model == ZOOPS else None
        score = scores(evidence, gains, motifs.counts[..., 0], motifs.widths, corpus.frequencies)
        doubts = np.zeros(motifs.size) if gains is None else doubt(motifs.sites, gains[:, 0])
        evidence = evidence - doubts

        ranked = np.argsort(-score, kind="stable")
        ranked = ranked[motifs.sites[ranked] > min(len(pieces.records) // 100, _FEWEST_SITES)]
        ranked = ranked[distinct(motifs.select(ranked), corpus)]
        going_on = (np.arange(len(ranked)) < hopefuls) | (evidence[ranked] > -HOPE)
        ranked, ranks = ranked[going_on][:_MOST_CANDIDATES], np.zeros(motifs.size, np.uint8)
        ranks[ranked] = ranks_in_order(len(ranked)) * (last | (evidence[ranked] > _CLEAR))
        claim(self.claims, lists, chances, motifs.widths, ranks)
        field = Field(motifs, score, evidence, doubts, chances.gains, ranks).select(ranked)
        return self._reframed(
            field, typical_sites(pieces, lists, chances.sites, motifs.widths, ranked)
        )

    def _reframed(self, field: Field, sites: Sites) -> Field:
        """With the width, ties and anchor that suit each candidate's sites outside repeats."""
        problem, sizes = self.problem, np.diff(sites.offsets)
        if problem.evidence.letters == 4 and not problem.options.all_evidence:
            arguments = sites, self.claims, field.ranks, self.repeats
            sites, families = without_families(problem.everything, *arguments)
            self.repeats += families
            field.evidence[2 * np.diff(sites.offsets) < sizes] = -np.inf  # until it is fitted anew
        motifs, shifts = reshaped(problem, problem.evidence, sites, [])
        field = field._replace(motifs=anchored(problem.searched, motifs, sites, shifts))
        return field.select(np.flatnonzero(motifs.sites > 0))
