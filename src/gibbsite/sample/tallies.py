"""Motifs of any widths, each known by the tallies of its sites, and the odds that follow."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gibbsite.compiled.jit import helper, inline
from gibbsite.model.pieces import Pieces
from gibbsite.model.places import EVEN_STRANDS, PLACES, ZONES, log_preference, odds_given
from gibbsite.sample.blocked import draw_odds
from gibbsite.sample.marginal import Frame, log_marginal_ratio, log_odds_of_sites, site_count
from gibbsite.sample.state import NO_MIRROR, Model

NO_ANCHOR = -1


class Tallies(NamedTuple):
    counts: np.ndarray  # [motif, column, letter, 1], up to the widest; laid out like one lane
    places: np.ndarray  # [motif, zone and then strand]
    widths: np.ndarray
    mirrors: np.ndarray  # in a palindrome, column j is tied to column mirror - j
    anchors: np.ndarray  # the one that its zones count from, or NO_ANCHOR

    @classmethod
    def blank(cls, count: int, widest: int, letters: int) -> "Tallies":
        """Motifs of the greatest width, with no sites, no ties and no preferred place."""
        counts = np.zeros((count, widest, letters, 1), np.int32)
        places = np.zeros((count, PLACES), np.int32)
        return cls(counts, places, *(np.full(count, n) for n in (widest, NO_MIRROR, NO_ANCHOR)))

    @classmethod
    def of(cls, matrices: Sequence[np.ndarray], widest: int, letters: int) -> "Tallies":
        """From the letter counts of each motif."""
        made = cls.blank(len(matrices), widest, letters)
        for row, matrix in enumerate(matrices):
            made.counts[row, : len(matrix), :, 0], made.widths[row] = matrix, len(matrix)
        return made

    @classmethod
    def joined(cls, *parts: "Tallies") -> "Tallies":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    @property
    def size(self) -> int:
        return len(self.widths)

    @property
    def sites(self) -> np.ndarray:
        return self.counts[:, 0].sum(axis=(1, 2))

    def matrix(self, motif: int) -> np.ndarray:
        return self.counts[motif, : self.widths[motif], :, 0]

    def means(self, each: int) -> "Tallies":
        """Of every `each` rows in turn."""
        counts, places = (
            np.rint(a.reshape(-1, each, *a.shape[1:]).mean(axis=1)).astype(np.int32)
            for a in self[:2]
        )
        return self.select(slice(None, None, each))._replace(counts=counts, places=places)

    def select(self, motifs: np.ndarray | slice) -> "Tallies":
        return Tallies._make(np.ascontiguousarray(field[motifs]) for field in self)


class Odds(NamedTuple):
    """Against the background, and against chance."""

    letters: np.ndarray  # [column, letter, 1]
    places: np.ndarray  # [zone and then strand]


@inline
def _frame(pieces: Pieces, width: int) -> Frame:
    return Frame(width, pieces.site_model, pieces.trials[width])


@inline
def _has_direction(pieces: Pieces, tallies: Tallies, row: int) -> bool:
    return pieces.corpus.strands == 2 and tallies.mirrors[row] == NO_MIRROR


@helper
def odds_of(
    pieces: Pieces,
    model: Model,
    tallies: Tallies,
    row: int,
    stream: np.ndarray,
    mean: bool,
    out: Odds,
) -> float:
    """Draw the parameters given a row's sites, or take their means. Returns the odds of a site."""
    width, anchor, places = tallies.widths[row], tallies.anchors[row], tallies.places[row]
    out.places[:] = 1
    if anchor != NO_ANCHOR:
        odds_given(places[:ZONES], pieces.masses[anchor, width], stream, mean, out.places[:ZONES])
        if _has_direction(pieces, tallies, row):
            odds_given(places[ZONES:], EVEN_STRANDS, stream, mean, out.places[ZONES:])
    frame, counts = _frame(pieces, width), tallies.counts[row, :width]
    return draw_odds(frame, model, counts, 0, tallies.mirrors[row], stream, mean, out.letters)


@helper
def log_marginal_over_odds(
    pieces: Pieces, model: Model, tallies: Tallies, row: int, odds: Odds, site_odds: float
) -> float:
    """The marginal likelihood of a row's sites, over the weight that these odds give them."""
    width, anchor, places = tallies.widths[row], tallies.anchors[row], tallies.places[row]
    counts = tallies.counts[row, :width]
    total = log_marginal_ratio(_frame(pieces, width), model, counts, 0, tallies.mirrors[row])
    total -= log_odds_of_sites(counts, odds.letters, 0) + site_count(counts, 0) * math.log(
        site_odds
    )
    if anchor != NO_ANCHOR:
        total += log_preference(places[:ZONES], pieces.masses[anchor, width])
        if _has_direction(pieces, tallies, row):
            total += log_preference(places[ZONES:], EVEN_STRANDS)
        for place in range(PLACES):
            if places[place]:
                total -= places[place] * math.log(odds.places[place])
    return total
