"""The search for a motif's neighbourhood and shape. It is heuristic, and reports no draws.

It is a tournament. Many seeds get a few sweeps each. The best distinct ones are framed anew around
their informative columns and go on, and the finalists are polished at their own widths.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from gibbsite.compiled.lanes import LANES
from gibbsite.discovery.arena import Arena
from gibbsite.discovery.options import FindOptions
from gibbsite.discovery.problem import Problem
from gibbsite.discovery.score import scores_of
from gibbsite.discovery.seeds import enriched_dyads, enriched_words, window_seeds
from gibbsite.discovery.shape import MARGIN, best_shapes, rules_for
from gibbsite.model.similarity import departures, overlaps
from gibbsite.sample.chains import Chains
from gibbsite.sample.state import NO_MIRROR
from gibbsite.sample.surroundings import surroundings

TWIN = 0.8  # the containment at which a motif is an earlier one over again
_SAME = 0.85  # the likeness at which two candidates are one
_FRAMES = (9, 15, 21, 30, 42, 64)  # chains of one width share the lanes, so heats use few widths
_HEAT_LETTERS = 100_000
_WORDS, _DYADS = 32, 16
_SEED_LOOKUPS = 4e6  # table lookups per sweep to spend on the window seeds of one width
_SWEEPS = 5


@dataclass(frozen=True, eq=False)
class Candidate:
    counts: np.ndarray  # [column, letter]
    mirror: int
    score: float

    @property
    def width(self) -> int:
        return len(self.counts)


Heat = tuple[np.ndarray, np.ndarray | int]  # the counts and mirrors of entrants of one width


class Search:
    def __init__(self, problem: Problem, final: Arena, found: list[np.ndarray]) -> None:
        """`found` has the earlier motifs, as departures from the background."""
        self.problem, self.final, self.found = problem, final, found
        small = len(final.corpus.codes) <= _HEAT_LETTERS
        self.arena = final if small else Arena(problem, _HEAT_LETTERS, final.rng)
        self.rules = rules_for(problem)
        frames = sorted({min(max(f, problem.narrowest), problem.widest) for f in _FRAMES})
        self.frames = [frame for frame in frames if self.arena.windows(frame).usable.any()]

    def winner(self) -> Candidate | None:
        if not self.frames:
            return None
        field = self._round(self.arena, self._seeds(), keep=32, frames=self.frames)
        field = self._round(self.arena, _heats(field), keep=16, frames=self.frames)
        field = self._round(self.arena, _heats(field), keep=5, frames=[])
        field = self._round(self.final, _heats(field), keep=3, frames=[])
        field = self._round(self.final, _heats(field), keep=1, frames=[])
        return field[0] if field else None

    def _seeds(self) -> list[Heat]:
        corpus, frames, options = self.arena.corpus, self.frames, self.problem.options
        nucleic, seeded = corpus.letters == 4, options.init == "seeded"
        seeds: dict[int, list[np.ndarray]] = defaultdict(list)
        if nucleic and seeded:
            words = enriched_words(self.problem.evidence, _WORDS)
            for word in words + enriched_dyads(corpus, frames[-1], _DYADS):
                width = next((frame for frame in frames if frame >= word.span), frames[-1])
                seeds[width].append(word.matrix(width, corpus.frequencies))
        # Small inputs can afford more window seeds, and need them: their words are too rare.
        for width in frames[: 3 if nucleic else 4]:
            windows = self.arena.windows(width)
            cost = self.arena.size * windows.lookups + 1500 * width * corpus.letters
            groups = int(_SEED_LOOKUPS * options.chains / FindOptions.chains / cost)
            count = -len(seeds[width]) % LANES + LANES * max(groups, not seeds[width])
            weight = (2 if nucleic else 1) if seeded else 0  # with no counts, starts are random
            sites = window_seeds(windows, corpus.letters, count, self.arena.rng)
            seeds[width].extend(weight * sites)
        return [(np.array(group), NO_MIRROR) for group in seeds.values()]

    def _round(
        self, arena: Arena, heats: list[Heat], keep: int, frames: list[int]
    ) -> list[Candidate]:
        """Run the heats. Frame the best distinct chains in the narrowest of `frames` that fits."""
        heats = [heat for heat in heats if arena.windows(heat[0].shape[1]).usable.any()]
        runs = [arena.climb(counts, mirrors, _SWEEPS) for counts, mirrors in heats]
        scores = list(map(scores_of, runs))
        matrices = [departures(run.counts, arena.corpus.frequencies) for run in runs]
        ranked = sorted(
            (-scores[heat][chain], heat, chain)
            for heat in range(len(runs))
            for chain in self._novel(matrices[heat])
        )[: 4 * keep + 32]
        winners: dict[int, list[int]] = defaultdict(list)
        for index in self._distinct([matrices[heat][chain] for _, heat, chain in ranked], keep):
            winners[ranked[index][1]].append(ranked[index][2])
        field = []
        for heat, chosen in winners.items():
            field += self._reframe(arena, runs[heat], chosen, scores[heat], frames)
        return sorted(field, key=lambda candidate: -candidate.score)

    def _novel(self, matrices: np.ndarray) -> list[int]:
        """Those that are no found motif over again."""
        left = np.arange(len(matrices))
        for motif in self.found:
            fit = overlaps(motif, matrices[left], self.arena.corpus.strands)
            left = left[fit.containment < TWIN]
        return left.tolist()

    def _distinct(self, matrices: list[np.ndarray], keep: int) -> list[int]:
        """The first `keep` matrices that are not like an earlier one."""
        strands, chosen = self.arena.corpus.strands, list[int]()
        left = np.arange(len(matrices))
        while len(left) and len(chosen) < keep:
            best, left = left[0], left[1:]
            chosen.append(best)
            fit = overlaps(matrices[best], [matrices[i] for i in left], strands)
            left = left[fit.likeness < _SAME]
        return chosen

    def _reframe(
        self, arena: Arena, chains: Chains, chosen: list[int], scores: np.ndarray, frames: list[int]
    ) -> list[Candidate]:
        span = chains.windows.width + 2 * MARGIN
        shifts, shape = np.full(len(chosen), -MARGIN), (span, arena.corpus.letters)
        starts = chains.starts[chosen]
        around = surroundings(chains.windows, starts, shifts, shape, arena.log_surprise)
        shapes = best_shapes(around, arena.model, self.rules)
        field = []
        for counts, first, width, tied, chain in zip(around.counts, *shapes, chosen, strict=True):
            frame = next((frame for frame in frames if width <= frame <= span), width)
            left = min(max(first - (frame - width) // 2, 0), span - frame)
            mirror = 2 * (first - left) + width - 1 if tied else NO_MIRROR
            field.append(Candidate(counts[left : left + frame], int(mirror), scores[chain]))
        return field


def _heats(field: list[Candidate]) -> list[Heat]:
    by_width = defaultdict(list)
    for candidate in field:
        by_width[candidate.width].append(candidate)
    # Spare lanes cost nothing, so they run copies.
    filled = [(group * LANES)[: -(-len(group) // LANES) * LANES] for group in by_width.values()]
    return [(np.array([c.counts for c in g]), np.array([c.mirror for c in g])) for g in filled]
