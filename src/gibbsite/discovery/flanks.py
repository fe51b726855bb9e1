"""Old repeat families, told by their flanks: those of a candidate's sites resemble each other."""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gibbsite.compiled.jit import helper, inline, parallel
from gibbsite.compiled.memory import scratch
from gibbsite.discovery.claims import BANNED
from gibbsite.discovery.repeats import EVEN, FEWEST_COPIES, Repeat
from gibbsite.discovery.tuning import TUNING
from gibbsite.limits import MAX_WIDTH
from gibbsite.model.calibration import FORESEEN
from gibbsite.model.corpus import Corpus, CorpusArrays
from gibbsite.model.similarity import all_overlaps, departures
from gibbsite.sample.surroundings import MOST_COLUMNS, Sites, reach_of, surroundings

_FLANK = 46  # letters on each side of a site
_PROBED, _FIXED_REACH = 64, 256  # records, and letters from each end
_WORD = 8  # letters that flanks seldom share by chance
_SHORE = 6  # blank columns on each side of an island


class _Inquiry(NamedTuple):
    corpus: CorpusArrays
    sites: Sites
    fixed: np.ndarray  # see `_fixed_places`
    claims: np.ndarray
    ranks: np.ndarray  # [motif]
    cleared: np.ndarray  # [rank]: whether its motif is known to be no family
    remnants: np.ndarray  # [motif]
    members: np.ndarray  # [site]: whether it lies in a family
    extents: np.ndarray  # [motif, 2]: the family's columns, from the flank's first
    probes: np.ndarray  # [motif, site, column]: the flanks of its first sites


def without_families(
    corpus: Corpus,
    sites: Sites,
    claims: np.ndarray,
    ranks: np.ndarray,
    known: list[Repeat],
    settled: bool = False,
) -> tuple[Sites, list[Repeat]]:
    """Each candidate's sites outside repeat families, and the families that had most of one's.

    The other sites are banned. Once the motifs are `settled`, any of them may be another's partner.
    """
    count, members = len(sites.widths), np.ones(len(sites.starts), np.bool_)
    around = surroundings(corpus, sites, (sites.widths - MAX_WIDTH) // 2, MAX_WIDTH).counts
    remnants, extents = _remnants(around, sites.widths, known), np.empty((count, 2), np.int64)
    cleared = (np.arange(BANNED + 1) < BANNED) & settled
    given = corpus.arrays, sites, _fixed_places(corpus), claims, ranks * (not settled)
    probes = np.full((count, _PROBED, MAX_WIDTH + 2 * _FLANK), 4, np.uint8)
    inquiry = _Inquiry(*given, cleared, remnants, members, extents, probes)
    for _ in range(2):  # the suspects get a second hearing
        members[:] = True
        _find_members(count, inquiry, work=300 * len(members))
        rest = sites.select(~members)
        mostly = 2 * np.diff(rest.offsets) < np.diff(sites.offsets)
        cleared[ranks[~mostly]] = True
        if not (mostly := mostly & ~remnants).any():
            break
    if settled:
        kin = _are_kin(probes, sites, len(corpus))
        members |= np.repeat(kin, np.diff(sites.offsets))
        rest, mostly = sites.select(~members), mostly | (kin & ~remnants)
    _ban_members(count, inquiry, work=len(members))
    return rest, [Repeat("family", counts) for counts in around[mostly]]


def _fixed_places(corpus: Corpus) -> np.ndarray:
    """`[end, distance]`: where most records have one letter, as in an adapter."""
    probed = np.arange(0, len(corpus), 1 + len(corpus) // _PROBED)[:, None]
    distances = np.arange(_FIXED_REACH)
    ends = corpus.offsets[probed] + distances, corpus.offsets[probed + 1] - 1 - distances
    letters = np.where(distances < corpus.lengths[probed], corpus.codes.take(ends, mode="clip"), 4)
    most = (letters[..., None] == np.arange(4)).sum(axis=1).max(axis=2)
    return most > max(TUNING.fixed * len(probed), FEWEST_COPIES)


def _are_kin(probes: np.ndarray, sites: Sites, records: int) -> np.ndarray:
    """Which motifs have few sites, whose flanks hold the same words.

    A profile needs more sites than that, and is blurred by insertions and deletions.
    """
    sizes = np.diff(sites.offsets)
    kin = sizes <= min(_PROBED, records // 4)
    of_a_partner = (TUNING.partner + 1 - _WORD) * (sites.widths < TUNING.wide)
    kin[kin] = _shared_words(probes[kin], sizes[kin]) >= 1 + of_a_partner[kin]
    return kin


def _shared_words(probes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each motif, how many words in a site's flanks are common in those of its other sites."""
    windows = sliding_window_view(probes, _WORD, axis=2)
    motif, site, column = np.nonzero(windows.max(axis=3) < 4)
    words = 2 * (windows[motif, site, column] @ 4 ** np.arange(_WORD)) + (column > _FLANK)
    held = np.unique((words * len(sizes) + motif) * _PROBED + site) // _PROBED
    keys, holders = np.unique(held, return_counts=True)
    motif = keys % len(sizes)
    common = holders >= np.maximum(TUNING.common * sizes[motif], 3)
    return np.bincount(motif, holders * common, len(sizes)) / np.maximum(sizes, 1)


def _remnants(around: np.ndarray, widths: np.ndarray, known: list[Repeat]) -> np.ndarray:
    """Which candidates are part of a known family, with a trace of its flanks beside them."""
    lefts, found = (MAX_WIDTH - widths + 1) // 2, np.zeros(len(widths), np.bool_)
    profiles = [departures(repeat.counts, EVEN) for repeat in known]
    cells = departures(around, EVEN)
    cores = [
        own[left : left + width] for own, left, width in zip(cells, lefts, widths, strict=True)
    ]
    fit = all_overlaps(profiles, cores, 2)
    for repeat, motif in np.argwhere(fit.containment >= TUNING.part).tolist():
        ours, profile, left, width = cells[motif], profiles[repeat], lefts[motif], widths[motif]
        if fit.flipped[repeat, motif]:
            ours, left = ours[::-1, ::-1], MAX_WIDTH - left - width
        columns = np.r_[:left, left + width : MAX_WIDTH]
        met = columns - left + fit.shift[repeat, motif]
        inside = (met >= 0) & (met < len(profile))
        a, b = (
            c - c.sum(0) / max(len(c), 1) for c in (ours[columns[inside]], profile[met[inside]])
        )
        trace = TUNING.trace * max(1 - width / TUNING.wide, 0) * 2  # a wide match is proof enough
        found[motif] |= width >= TUNING.wide or (a * b).sum() > trace * (b * b).sum() > trace
    return found


@parallel
def _find_members(motif: int, inquiry: _Inquiry) -> None:
    """Fit a profile to the members' flanks, and keep those that fit it, each left out."""
    sites, members = inquiry.sites, inquiry.members
    low, high, width = sites.offsets[motif], sites.offsets[motif + 1], sites.widths[motif]
    counts = scratch((MOST_COLUMNS, 5), np.int32)[: width + 2 * _FLANK]
    gains, spelled = scratch((MOST_COLUMNS, 2, 5), np.float32), scratch(MOST_COLUMNS, np.uint8)
    usual, core, repeat, total = scratch(4, np.float64), (0, 0), inquiry.remnants[motif], 0.0
    # The sites of a wide repeat are members unless their flanks say that they are not.
    least, plain = -TUNING.alike[1] * (width >= TUNING.wide), 0
    for step in range(len(TUNING.alike)):
        counts[:], count = 0, 0
        for site in range(low, high):
            if members[site]:
                _read_flanks(inquiry, motif, site, spelled[: len(counts)])
                probe = inquiry.probes[motif, min(site - low, _PROBED - 1)]
                for column in range(len(counts)):
                    counts[column, spelled[column]] += 1
                    probe[column] = spelled[column]
                count += 1
        _weigh_columns(counts, usual, gains)
        _clear_islands(counts[:_FLANK], usual, gains, _FLANK)
        _clear_islands(counts[_FLANK + width :], usual, gains[_FLANK + width :], 0)
        if step == 0:
            core, going_on = _find_core(counts, usual, width)
            repeat |= going_on
        if count < FEWEST_COPIES:
            break
        gains[core[0] : core[1]], total, plain = 0, 0.0, 0
        for site in range(low, high):
            _read_flanks(inquiry, motif, site, spelled[: len(counts)])
            gain, own = 0.0, np.uint64(members[site])
            for column in range(len(counts)):
                gain += gains[column, own, spelled[column]]
            members[site] = gain > (least if repeat else TUNING.alike[step])
            total += (gain - TUNING.alike[1]) * members[site]
            plain += gain > TUNING.alike[2]
    # A family may be too faint to tell its members from others.
    faint = total <= 0 and plain < max(TUNING.common * (high - low), 3)
    if count < FEWEST_COPIES or (repeat and faint):
        members[low:high] = repeat and high - low >= FEWEST_COPIES
    first, last = _FLANK, _FLANK + width
    for column in range(len(counts)):
        if _information(counts[column], usual)[0] > TUNING.telling:
            first, last = min(first, column), max(last, column + 1)
    inquiry.extents[motif, 0], inquiry.extents[motif, 1] = first, last


@parallel
def _ban_members(motif: int, inquiry: _Inquiry) -> None:
    """But none that lies on a better motif: it is only a poor frame around that."""
    sites, first, last = inquiry.sites, inquiry.extents[motif, 0], inquiry.extents[motif, 1]
    for site in range(sites.offsets[motif], sites.offsets[motif + 1]):
        start, banned = sites.starts[site] >> 1, inquiry.members[site]
        for owner in inquiry.claims[start : start + sites.widths[motif] * banned]:
            banned &= owner <= inquiry.ranks[motif] or not inquiry.cleared[owner]
        if banned:
            reach = reach_of(inquiry.corpus, sites, site, sites.widths[motif], -_FLANK, last)
            origin, step, low, high = reach
            for column in range(max(low, first), high):
                inquiry.claims[origin + step * column] = BANNED


@inline
def _read_flanks(inquiry: _Inquiry, motif: int, site: int, out: np.ndarray) -> None:
    """Without letters that have another cause than a family.

    Those are the motif's other sites, a better one's, simple repeats, and what all records share.
    """
    corpus, record = inquiry.corpus, inquiry.sites.records[site]
    width, rank = inquiry.sites.widths[motif], inquiry.ranks[motif]
    first, step, low, high = reach_of(corpus, inquiry.sites, site, width, -_FLANK, len(out))
    out[:] = 4
    for column in range(low, high):
        p = first + step * column
        letter, claim = corpus.codes[np.uint64(p)], inquiry.claims[np.uint64(p)]
        ahead, behind = p - corpus.offsets[record], corpus.offsets[record + 1] - 1 - p
        explained = (
            claim == rank > 0
            or (claim > rank and inquiry.cleared[claim])
            or corpus.rarity[np.uint64(p)] < FORESEEN
            or (ahead < _FIXED_REACH and inquiry.fixed[0, ahead])
            or (behind < _FIXED_REACH and inquiry.fixed[1, behind])
        )
        if letter < 4 and not explained:
            out[np.uint64(column)] = letter ^ 3 * (step < 0)
    out[_FLANK : _FLANK + width] = 4


@helper
def _weigh_columns(counts: np.ndarray, usual: np.ndarray, out: np.ndarray) -> None:
    """Write the flanks' composition, and `out[column, member, letter]`: log odds against it."""
    usual[:], known = 1, 4
    for column in range(len(counts)):
        for x in range(4):
            usual[x], known = usual[x] + counts[column, x], known + counts[column, x]
    for x in range(4):
        usual[x] /= known
    for column in range(len(counts)):
        total = counts[column, 0] + counts[column, 1] + counts[column, 2] + counts[column, 3]
        for own in range(2):
            for x in range(4):
                chance = (max(counts[column, x] - own, 0) + 2 * usual[x]) / (
                    max(total - own, 0) + 2
                )
                out[column, own, x] = math.log(chance / usual[x])
            out[column, own, 4] = 0


@helper
def _clear_islands(counts: np.ndarray, usual: np.ndarray, gains: np.ndarray, inner: int) -> None:
    """A sharp stretch of a flank between blank ones is another motif at a fixed distance.

    A wide one needs a shore at the `inner` end too, or it could be the rest of a family.
    """
    sums = scratch(MOST_COLUMNS, np.float64)
    sums[0] = 0
    for column in range(_FLANK):
        sums[column + 1] = sums[column] + _information(counts[column], usual)[0]
    for length in (TUNING.partner, TUNING.wide):
        for first in range(-length // 2, _FLANK - length // 2):
            low, high = max(first, 0), min(first + length, _FLANK)
            own = sums[high] - sums[low]
            around = sums[min(high + _SHORE, _FLANK)] - sums[max(low - _SHORE, 0)] - own
            apart = length == TUNING.partner or min(abs(low - inner), abs(high - inner)) >= _SHORE
            if own > TUNING.island and around < own / 20 and apart:
                counts[low:high], gains[low:high] = 0, 0


@helper
def _find_core(counts: np.ndarray, usual: np.ndarray, width: int) -> tuple[tuple[int, int], bool]:
    """The columns of the motif that these sites may be part of, and whether the pattern goes on."""
    nats, variance, span = (
        scratch(MOST_COLUMNS, np.float64)[: len(counts)],
        0.0,
        max(TUNING.core, 2 * width - TUNING.wide),  # a wide frame may be far off its motif
    )
    for column in range(len(counts)):
        nats[column], error = _information(counts[column], usual)
        variance += error**2
    core = _FLANK + width - span + _take_best_run(nats[_FLANK + width - span : _FLANK + span], span)
    _take_best_run(nats, TUNING.partner)
    beyond = -3 * math.sqrt(variance)
    for column in range(len(counts)):
        beyond += nats[column]
    return (core, core + span), beyond > TUNING.going_on


@inline
def _take_best_run(nats: np.ndarray, length: int) -> int:
    """Set the run with the greatest sum to 0, and return where it begins."""
    total, most, best = 0.0, -math.inf, 0
    for column in range(len(nats)):
        total += nats[column] - (nats[column - length] if column >= length else 0)
        if column + 1 >= length and total > most:
            most, best = total, column + 1 - length
    nats[best : best + length] = 0
    return best


@inline
def _information(counts: np.ndarray, usual: np.ndarray) -> tuple[float, float]:
    """A column's nats for each site, from chi-square less its expectation, and their error."""
    total, squares = 0, 0.0
    for x in range(4):
        total, squares = total + counts[x], squares + counts[x] * counts[x] / usual[x]
    if total < 4:
        return 0.0, 0.0
    return (squares / total - total - 3) / (2 * total), math.sqrt(6) / (2 * total)
