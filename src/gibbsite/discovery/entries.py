"""A motif of the catalogue: sampled, judged, and with its sites called."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gibbsite.discovery.finals import Finalist, sample_and_judge
from gibbsite.discovery.problem import Problem
from gibbsite.discovery.search import Field
from gibbsite.discovery.significance import is_composition, is_significant
from gibbsite.discovery.sites import Calls, call_sites
from gibbsite.discovery.tuning import TUNING
from gibbsite.model.corpus import Corpus
from gibbsite.model.similarity import all_overlaps, departures, first_of_each
from gibbsite.sample.surroundings import Sites
from gibbsite.sample.tallies import Tallies
from gibbsite.sequences import positions_in


class Entry(NamedTuple):
    finalist: Finalist
    calls: Calls

    @property
    def significant(self) -> bool:
        return bool(is_significant(self.finalist.verdict.log_p))

    @property
    def score(self) -> float:
        return self.finalist.score

    @property
    def counts(self) -> np.ndarray:
        """`[column, letter]`, without any gap."""
        return self.finalist.posterior.draws.matrix(0)

    @property
    def gapped(self) -> bool:
        return bool(self.finalist.posterior.draws.spacers[0, 0])

    @property
    def positions(self) -> np.ndarray:
        """Those that its sites cover."""
        return positions_in(self.calls.starts, len(self.counts) + self.calls.gaps)

    @property
    def middles(self) -> np.ndarray:
        return self.calls.starts + len(self.counts) // 2

    def sort_key(self) -> tuple[bool, float]:
        """Significant ones first, and each kind by score."""
        return not self.significant, -self.score

    def sites_in(self, evidence: Corpus) -> Sites:
        """Those that are no copies."""
        calls = self.calls.select(evidence.codes[self.calls.starts] < evidence.alphabet_size)
        return Sites.of(evidence, calls.starts, calls.reverse, len(self.counts))


def entries_for(
    problem: Problem,
    field: Field,
    claims: np.ndarray,
    rng: np.random.Generator,
    advance: Callable[[float], None] = lambda _: None,
) -> list[Entry]:
    """Afterwards their claims stand, and those that are for good."""
    finalists = sample_and_judge(problem, field, claims, rng, advance)
    if not finalists:
        return []
    draws = Tallies.joined(*(finalist.posterior.draws for finalist in finalists))
    ranks = np.array([finalist.rank for finalist in finalists], np.uint8)
    calls = call_sites(problem, draws, claims, ranks, rng)
    return [_entry(problem, *each) for each in zip(finalists, calls, strict=True)]


def _entry(problem: Problem, finalist: Finalist, calls: Calls) -> Entry:
    """A matrix too vague to call any site has few rivals, so Markov's inequality has no slack."""
    log_p = min(finalist.verdict.log_p + TUNING.slack * (not len(calls.starts)), 0)
    if is_composition(finalist.posterior.mean, problem.evidence.frequencies):
        log_p = 0.0
    return Entry(finalist._replace(verdict=finalist.verdict._replace(log_p=log_p)), calls)


def novel(
    corpus: Corpus, known: list[Entry], counts: list[np.ndarray], real: np.ndarray
) -> np.ndarray:
    """The places of the `counts` that are no twin of a known entry, nor of an earlier one.

    Half of a motif is no twin of the whole if it is `real`, away from the other's sites.
    """
    counts, first = [entry.counts for entry in known] + counts, len(known)
    matrices = [departures(each, corpus.frequencies) for each in counts]
    fit = all_overlaps(matrices, matrices, corpus.strands)
    twins = fit.containment >= TUNING.twin
    twins[:, first:] &= (fit.likeness[:, first:] >= TUNING.whole) | ~real
    twins[:, :first] = False
    return first_of_each(twins)[first:] - first
