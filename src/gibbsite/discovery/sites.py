"""The sites that are called, in every sequence, copy and repeat."""

import math
from typing import Any, NamedTuple

import numpy as np

from gibbsite.alphabet import information
from gibbsite.compiled.jit import parallel
from gibbsite.discovery.claims import BANNED, FOR_GOOD, claim
from gibbsite.discovery.posterior import TALLIES
from gibbsite.discovery.problem import Problem
from gibbsite.model.pieces import Pieces
from gibbsite.model.windows import OOPS, SITE_MODELS
from gibbsite.sample.probabilities import site_probabilities
from gibbsite.sample.shortlist import bars_for, gaps_in, shortlist
from gibbsite.sample.sieve import Shortlists
from gibbsite.sample.tallies import Tallies
from gibbsite.sequences import Sequences, site_table
from gibbsite.table import Table

_HIGHEST_BAR, _LIST = 0.004, 12_000  # low enough to move no probability by 0.02


class Calls(NamedTuple):
    starts: np.ndarray  # flat positions in the corpus, on the forward strand
    reverse: np.ndarray
    probabilities: np.ndarray
    gaps: np.ndarray
    expected: float  # the sum over all windows

    def select(self, kept: np.ndarray) -> "Calls":
        lost = self.probabilities.sum() - self.probabilities[kept].sum()
        return Calls._make([*(column[kept] for column in self[:4]), self.expected - lost])


def site_fields(name: str, sequences: Sequences, calls: Calls, width: int) -> dict[str, Any]:
    """Those of a `FoundMotif`. Its doubtful calls tell how often chance gives such a match.

    `width` leaves out any gap.
    """
    calls = calls.select(np.argsort(calls.starts, kind="stable"))
    places = calls.starts, width + calls.gaps, calls.reverse
    sites = site_table(name, sequences, *places, probability=calls.probabilities)
    sites = Table(sites.stored | {"gap": calls.gaps})
    without = max(len(sequences) - calls.expected, len(sequences) / 2)
    return {
        "sites": sites,
        "site_count": len(sites),
        "expected_sites": calls.expected,
        "sequence_share": len(np.unique(sites.stored["sequence"].index)) / len(sequences),
        "control_share": -math.expm1(-(1 - calls.probabilities).sum() / without),
    }


class _Rule(NamedTuple):
    least: float
    one_per_record: bool
    widths: np.ndarray
    ranks: np.ndarray
    claims: np.ndarray


def call_sites(
    problem: Problem,
    draws: Tallies,
    claims: np.ndarray,
    ranks: np.ndarray,
    rng: np.random.Generator,
) -> list[Calls]:
    """Call every window of probability 1/2 or more; under `zoops`, only a record's most probable.
    Under `oops`, call that one always. Afterwards these motifs' claims stand, and no others."""
    asked = problem.options.model
    fitted = problem.sampled
    motifs = draws.select(slice(None, None, TALLIES))
    pieces = problem.lay_out(problem.everything, SITE_MODELS[asked])
    pieces = pieces._replace(trials=fitted.trials, masses=fitted.masses)  # the tallies are of those
    model = problem.model_for(problem.site_model)
    bars = bars_for(motifs, _LIST, _HIGHEST_BAR)
    lists = shortlist(pieces, model, motifs, bars, rng, claims, ranks, waived=BANNED)
    chances = site_probabilities(pieces, model, lists, draws, rng, copies=True)
    claim(claims, lists, chances, motifs.spans, ranks)
    gaps = gaps_in(lists, motifs)
    for motif in np.flatnonzero(motifs.spacers[:, 0]):
        own = slice(*lists.offsets[motif : motif + 2])
        _pool_gaps(
            motifs.select(np.array([motif])), lists.starts[own], gaps[own], chances.sites[own]
        )
    rule = _Rule(
        0.0 if pieces.site_model == OOPS else 0.5,
        asked in ("oops", "zoops"),
        motifs.spans,
        ranks,
        claims,
    )
    windows, totals = np.empty(len(lists.starts), np.int32), np.zeros((motifs.size, 2))
    _call(motifs.size, pieces, lists, chances.sites, rule, windows, totals, work=3 * len(windows))
    found = []
    for first, (count, expected) in zip(lists.offsets.tolist(), totals.tolist(), strict=False):
        called = windows[first : first + int(count)]
        starts = lists.starts[called].astype(np.int64)
        probabilities = chances.sites[called].astype(np.float64)
        places = starts >> 1, starts & 1 == 1
        found.append(
            Calls(*places, np.minimum(probabilities, 1), gaps[called].astype(int), expected)
        )
    return found


def _pool_gaps(motif: Tallies, starts: np.ndarray, gaps: np.ndarray, chances: np.ndarray) -> None:
    """Of the windows that share their firmer block, the likeliest gets the chances of all."""
    bits, column = information((motif.matrix(0) + 1e-3) / motif.sites[0]), motif.spacers[0, 0]
    at_the_end = (starts & 1 == 1) == (bits[:column].sum() > bits[column:].sum())
    groups = np.unique(starts + 2 * gaps * at_the_end, return_inverse=True)[1]
    totals, likeliest = np.bincount(groups, chances), np.lexsort((-chances, groups))
    chances[:] = 0
    chances[likeliest[np.diff(groups[likeliest], prepend=-1) > 0]] = totals


@parallel
def _call(
    motif: int,
    pieces: Pieces,
    lists: Shortlists,
    chances: np.ndarray,
    rule: _Rule,
    out: np.ndarray,
    totals: np.ndarray,
) -> None:
    """List the called windows. Each is on the likelier strand, and gets the chances of both."""
    first, end, width = lists.offsets[motif], lists.offsets[motif + 1], rule.widths[motif]
    called, count, expected, window = out[first:], 0, 0.0, first
    record, room = -1, 1.0  # what it may still add to the expected sites
    while window < end:
        start, chance, best = lists.starts[window] >> 1, chances[window], window
        window += 1
        while window < end and lists.starts[window] >> 1 == start:
            best = window if chances[window] > 1.001 * chances[best] else best
            chance, window = chance + chances[window], window + 1
        own = pieces.records[lists.pieces[best]]
        room = 1.0 if own != record or not rule.one_per_record else room
        added, record, chances[best] = min(chance, room), own, chance
        expected, room = expected + added, room - added
        if chance < rule.least:
            continue
        taken = False
        for rank in rule.claims[start : start + width]:
            taken |= rule.ranks[motif] < rank < FOR_GOOD
        last = called[count - 1] if count else -1
        rival = count > 0 and (
            pieces.records[lists.pieces[last]] == record
            if rule.one_per_record
            else (lists.starts[last] >> 1) + width > start
        )
        if not taken and (not rival or chance > chances[last]):
            count += not rival
            called[count - 1] = best
    totals[motif, 0], totals[motif, 1] = count, expected
