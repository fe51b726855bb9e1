"""What the input has more of than the control does, among records that are otherwise alike.

A genome's promoters all share some motifs and transposons. Those beat any Markov background, and
yet tell nothing about the genes at hand.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gibbsite.compare.strata import stratify, traits_of
from gibbsite.compare.trend import log_gains
from gibbsite.compiled.jit import parallel
from gibbsite.discovery.census import Shapes
from gibbsite.discovery.control import Control
from gibbsite.model.corpus import Corpus
from gibbsite.model.pieces import pieces_of
from gibbsite.model.places import Anchors
from gibbsite.model.windows import ZOOPS
from gibbsite.sample.probabilities import FULL_CREDIT, site_probabilities
from gibbsite.sample.shortlist import shortlist
from gibbsite.sample.sieve import Shortlists
from gibbsite.sample.state import Model
from gibbsite.sample.tallies import Tallies

_AMOUNTS = 0.25 * np.arange(24)  # nats: how much a piece speaks for a site
_EVEN = FULL_CREDIT * math.log1p(math.log(2) / FULL_CREDIT)  # the amount at even odds
_BAR, _LIKE_LENGTH = 0.15, 0.03


class Gains(NamedTuple):
    """By motif."""

    nats: np.ndarray  # the log likelihood that it adds in telling the input from the control
    shares: np.ndarray  # of what it would add if the control had no sites
    usual: np.ndarray  # the share of like control pieces that more likely have a site than not


class Contrast:
    """`anchors` has those of the input and of the control, with the same zones."""

    def __init__(
        self,
        corpus: Corpus,
        control: Control,
        anchors: tuple[Anchors, Anchors],
        longest: int,
        widest: int,
    ) -> None:
        corpus = replace(corpus, start_prior=corpus.start_prior[:0])
        longest = _common_length(corpus.lengths, control.corpus.lengths, longest, widest)
        ours = pieces_of(corpus, longest, ZOOPS, anchors[0], widest)
        theirs, traits = control.laid_out(longest)
        theirs = theirs._replace(trials=ours.trials, anchors=anchors[1], masses=ours.masses)
        traits = traits * control.kept[theirs.records, None]
        traits = np.vstack([traits, traits_of(corpus.codes, ours.edges, corpus.alphabet_size)])
        chosen = np.repeat([0, 1], [len(theirs.records), len(ours.records)])
        strata = stratify(traits, chosen)
        self.control, self._sides = control, (theirs, ours)
        self._longest, self._traits = longest, traits[chosen == 1]
        # The last stratum takes the records that have no counterpart.
        kinds, numbers = np.unique(
            np.where(strata.matched, strata.numbers, 1 << 30), return_inverse=True
        )
        self._count = len(kinds) + strata.matched.all()
        self._strata = np.split(numbers, [len(theirs.records)])
        alone = (~strata.matched & (strata.numbers >= 0))[chosen == 1]
        self.unmatched = len(np.unique(ours.records[alone]))  # records that have such a piece

    def usual_counts(self, shapes: Shapes) -> np.ndarray:
        return self.control.usual_counts(shapes, self._longest, self._traits)

    def gains(self, model: Model, motifs: Tallies, rng: np.random.Generator) -> Gains:
        tables = np.zeros((motifs.size, self._count, len(_AMOUNTS), 2))
        for side, (pieces, strata) in enumerate(zip(self._sides, self._strata, strict=True)):
            lists = shortlist(pieces, model, motifs, np.full(motifs.size, _BAR), rng)
            chances = site_probabilities(pieces, model, lists, motifs, rng)
            tables[:, :, 0, side] = np.bincount(strata, minlength=self._count)
            arguments = lists, chances.rivals, strata, side, tables
            _tally(motifs.size, *arguments, work=10 * len(lists.starts))
        alone, undamped = tables[:, -1, :, 1], FULL_CREDIT * np.expm1(_AMOUNTS / FULL_CREDIT)
        own = np.maximum(alone @ undamped - alone.sum(axis=1) * np.log1p(chances.site_odds), 0)
        gains = log_gains(tables[:, :-1], _AMOUNTS) + own
        # A small control can show only so much, however few sites it has.
        others, chosen = tables[:1, :-1].sum(axis=(0, 1, 2)) + 1e-9
        most = chances.gains[:, 1] * others / (others + chosen)
        most = np.minimum(most, motifs.sites * math.log1p(others / chosen))
        sizes, likely = tables[:, :-1].sum(axis=2), tables[:, :-1, _AMOUNTS > _EVEN, 0].sum(axis=2)
        usual = (likely * sizes[..., 1] / sizes[..., 0]).sum(axis=1) / chosen
        return Gains(gains, np.clip(gains / np.maximum(most + own, 1), 0, 1), usual)


def _common_length(ours: np.ndarray, theirs: np.ndarray, longest: int, shortest: int) -> int:
    """If one side's records are longer than all the other's, both are cut into like pieces."""
    medians = np.maximum([np.median(ours), np.median(theirs)], 1)
    if medians[0] <= theirs.max() and medians[1] <= ours.max():
        return longest
    options = np.arange(longest, min(shortest, longest - 1), -1)[:, None]
    mismatch = np.ptp(np.log(medians / np.ceil(medians / options)), axis=1)
    return int(options[np.argmax(mismatch <= max(mismatch.min(), _LIKE_LENGTH)), 0])


@parallel
def _tally(
    motif: int,
    lists: Shortlists,
    odds: np.ndarray,
    strata: np.ndarray,
    side: int,
    tables: np.ndarray,
) -> None:
    """Move each listed piece from no amount to its own: its log likelihood ratio, damped."""
    total, end = 0.0, lists.offsets[motif + 1]
    for window in range(lists.offsets[motif], end):
        piece, total = lists.pieces[window], total + odds[window]
        if window + 1 == end or lists.pieces[window + 1] != piece:
            amount = FULL_CREDIT * math.log1p(math.log1p(total) / FULL_CREDIT)
            level, total = min(round(amount / _AMOUNTS[1]), len(_AMOUNTS) - 1), 0.0
            tables[motif, strata[piece], 0, side] -= 1
            tables[motif, strata[piece], level, side] += 1
