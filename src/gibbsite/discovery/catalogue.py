"""The whole list of motifs: search, sample and call sites, and again while motifs are missing."""

import logging
from collections.abc import Callable
from itertools import compress

import numpy as np

from gibbsite.discovery.claims import BANNED, FOR_GOOD, ranks_in_order
from gibbsite.discovery.classes import classes_of
from gibbsite.discovery.entries import Entry, entries_for, novel
from gibbsite.discovery.flanks import without_families
from gibbsite.discovery.joins import with_joins
from gibbsite.discovery.options import FEWEST_MOTIFS
from gibbsite.discovery.problem import Problem
from gibbsite.discovery.repeats import Repeat, are_simple, copied_families
from gibbsite.discovery.search import Field, Search
from gibbsite.discovery.significance import is_significant
from gibbsite.discovery.tuning import TUNING
from gibbsite.discovery.variants import variants_of
from gibbsite.limits import MAX_MOTIFS
from gibbsite.provenance import Stopwatch
from gibbsite.sample.surroundings import Sites
from gibbsite.sample.tallies import Tallies
from gibbsite.sequences import positions_in

log = logging.getLogger(__name__)

Report = Callable[[float, str], None]  # takes the share of the work done, and what is going on
_FRUITLESS_PASSES = 3


class Catalogue:
    def __init__(self, problem: Problem, clock: Stopwatch, report: Report) -> None:
        self.problem, self.clock, self.report = problem, clock, report
        self.rng = np.random.default_rng(problem.options.seed)
        self.claims = np.zeros(len(problem.evidence.codes), np.uint8)
        self.entries: list[Entry] = []
        self.repeats: list[Repeat] = []
        self.least = problem.options.motifs or FEWEST_MOTIFS
        self.most = problem.options.motifs or MAX_MOTIFS

    def compile(self) -> tuple[list[Entry], list[Repeat]]:
        """Significant motifs first, and each kind by score."""
        if self.problem.evidence.alphabet_size == 4:
            self.repeats += copied_families(self.problem.everything, self.problem.copies)
        misses, corpus = 0, self.problem.evidence
        with self.clock("sample"):
            self.entries += classes_of(self.problem, self.rng)
        for entry in self.entries:  # a class has its peptides to itself
            own = np.searchsorted(corpus.offsets, entry.calls.starts, "right") - 1
            self.claims[positions_in(corpus.offsets[own], corpus.lengths[own])] = FOR_GOOD
        while misses < _FRUITLESS_PASSES:
            known, field = len(self.entries), self._search()
            if field.motifs.size:
                self._enter(field)
            if self._is_complete():
                break
            misses += len(self.entries) == known
            np.maximum(self.claims, FOR_GOOD, out=self.claims, where=self.claims > 0)
        if not self.entries:  # the input is nothing but repeats
            self.claims[:] = 0
            self._enter(self._blank())
        self.entries.sort(key=Entry.sort_key)
        count = max(self.least, sum(entry.significant for entry in self.entries))
        if shared := sum(entry.finalist.verdict.in_control for entry in self.entries[count:]):
            log.info(f"Left out {shared} motifs that are real, but not rarer in the control.")
        return self.entries[: min(count, self.most)], self.repeats

    def are_unique(self, positions: np.ndarray) -> np.ndarray:
        """Whether they lie in no copy and no repeat family."""
        corpus = self.problem.evidence
        return (corpus.codes[positions] < corpus.alphabet_size) & (self.claims[positions] != BANNED)

    def _is_complete(self) -> bool:
        """One search finds all that is significant. Without one, motifs come singly."""
        more = not self._searches and all(entry.significant for entry in self.entries)
        return len(self.entries) >= (self.most if more else self.least)

    @property
    def _searches(self) -> bool:
        problem = self.problem
        return problem.options.init == "seeded" or problem.narrowest < problem.widest

    def _search(self) -> Field:
        """The finalists: all that could be significant, and enough others."""
        problem, known = self.problem, len(self.entries)
        missing = max(self.least - known, 0)
        if not self._searches:
            return self._blank()

        def advance(share: float, clear: int) -> None:
            self.report(0.1 + 0.5 * share, f"Searching: {known + clear} motifs so far")

        with self.clock("search"):
            self.report(0.1, "Counting words")
            search = Search(problem, self.claims, self.repeats, self.rng)
            field = search.run(missing, advance)
            self.problem = search.problem
        simple = are_simple(field.motifs, problem.evidence.frequencies) & (field.evidence > 0)
        self.repeats += [
            Repeat("simple", field.motifs.matrix(m)) for m in np.flatnonzero(simple).tolist()
        ]
        field = field.select(np.flatnonzero(~simple))
        matrices = list(map(field.motifs.matrix, range(field.motifs.size)))
        field = field.select(
            novel(problem.evidence, self.entries, matrices, field.evidence > TUNING.hope)
        )
        hopeful = is_significant(-field.evidence - TUNING.slack - TUNING.hope / 2)
        chosen = np.flatnonzero(hopeful | (np.arange(len(hopeful)) < missing))
        return field.select(chosen[: self.most - known])

    def _blank(self) -> Field:
        """A motif without sites, whose chains all begin at random."""
        problem = self.problem
        blank = Tallies.blank(1, problem.widest, problem.evidence.alphabet_size)
        return Field.of(blank._replace(widths=np.array([problem.narrowest])))._replace(
            ranks=ranks_in_order(1)
        )

    def _enter(self, field: Field) -> None:
        problem, label = self.problem, f"Sampling {len(self.entries) + field.motifs.size} motifs"
        with self.clock("sample"):
            self.report(0.6, label)
            advance = lambda share: self.report(0.6 + 0.3 * share, label)  # noqa: E731
            entries = entries_for(problem, field, self.claims, self.rng, advance)
            if entries and problem.may_have_families and field.motifs.sites.any():
                entries = self._without_families(entries)
            real = np.array([entry.significant for entry in entries], np.bool_)
            kept = novel(problem.evidence, self.entries, [entry.counts for entry in entries], real)
            for index in kept:
                self.entries += variants_of(problem, entries[index], field, self.claims, self.rng)
        with self.clock("gaps"):
            self.report(0.9, "Trying gaps")
            self.entries = with_joins(problem, self.entries, self.claims, self.rng)

    def _without_families(self, entries: list[Entry]) -> list[Entry]:
        """A last hearing, since their shapes and sites have changed after the search's."""
        problem, claims = self.problem, self.claims
        sites = Sites.joined([entry.sites_in(problem.evidence) for entry in entries])
        sites = sites.select(claims[sites.starts >> 1] != BANNED)
        ranks = np.array([entry.finalist.rank for entry in entries], np.uint8)
        arguments = problem.everything, sites, claims, ranks, self.repeats
        rest, families = without_families(*arguments, settled=True)
        self.repeats += families
        return list(compress(entries, 2 * np.diff(rest.offsets) >= np.diff(sites.offsets)))
