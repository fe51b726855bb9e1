"""The blocked sampler on shortlists. A chain is one task, so hundreds run in one launch.

Given its list, a chain is an exact Gibbs sampler: it draws the matrix, the site rate, the
places and the shares of the gaps given the sites, and then the sites of every piece given those.
"""

import math
from typing import NamedTuple

import numpy as np

from gibbsite.compiled.jit import helper, inline, parallel
from gibbsite.compiled.memory import borrowed, give_back, scratch
from gibbsite.compiled.random import new_streams, uniform
from gibbsite.limits import MAX_LETTERS, MAX_WIDTH
from gibbsite.model.pieces import Pieces
from gibbsite.model.places import GAPS, PLACES, ZONES
from gibbsite.model.windows import ANR, OOPS
from gibbsite.sample.shortlist import MOST_WINDOWS
from gibbsite.sample.sieve import Shortlists, letters_per_word
from gibbsite.sample.state import Model
from gibbsite.sample.tallies import Odds, Tallies, log_marginal_over_odds, odds_of

_ROOM, WORDS = MOST_WINDOWS + 1, 256


class Schedule(NamedTuple):
    chains: int  # for each motif
    sweeps: int
    kept: int = 1
    thin: int = 1
    mean: bool = False  # take posterior means in place of draws: stochastic EM, for the search


class Trace(NamedTuple):
    draws: Tallies  # a row for each motif, chain and kept sweep, in that order
    evidence: np.ndarray  # [motif, chain, draw]: logs of unbiased estimates of the Bayes factor


class Listed(NamedTuple):
    """One motif's part of the `Shortlists`, and its odds by word."""

    starts: np.ndarray
    weights: np.ndarray
    pieces: np.ndarray
    zones: np.ndarray
    words: np.ndarray
    width: int
    gapped: bool
    reach: int  # sites begin at least so far apart
    lookups: int  # words in a window; a gap counts as the last
    table: np.ndarray  # [lookup, word]
    odds: Odds
    sums: np.ndarray  # this and the next two are scratch space, for the windows of one piece
    stops: np.ndarray
    free: np.ndarray


def run_chains(
    pieces: Pieces,
    model: Model,
    lists: Shortlists,
    motifs: Tallies,
    schedule: Schedule,
    rng: np.random.Generator,
) -> Trace:
    """Each motif's chains begin at its tallies."""
    chains, sizes = schedule.chains, np.diff(lists.offsets)
    draws = motifs.select(np.repeat(np.arange(motifs.size), chains * schedule.kept))
    trace = Trace(draws, np.empty((motifs.size, chains, schedule.kept)))
    longest_first = np.argsort(-np.repeat(sizes, chains), kind="stable")
    arguments = pieces, model, lists, schedule, new_streams(rng, len(longest_first)), trace
    work = chains * schedule.sweeps * (5 * sizes + 10_000).sum()
    _run(len(longest_first), longest_first, *arguments, work=work)
    return trace


@parallel
def _run(
    task: int,
    order: np.ndarray,
    pieces: Pieces,
    model: Model,
    lists: Shortlists,
    schedule: Schedule,
    streams: np.ndarray,
    out: Trace,
) -> None:
    """Each sweep writes its tallies to the row of the next draw that is kept."""
    (motif, chain), stream = divmod(order[task], schedule.chains), streams[order[task]]
    row = first_row = order[task] * schedule.kept
    odds = Odds(scratch((MAX_WIDTH, MAX_LETTERS, 1), np.float64), scratch(PLACES, np.float64))
    draws, burn_in = out.draws, schedule.sweeps - schedule.kept * schedule.thin
    listed = listed_for(pieces, lists, motif, draws, row, odds)
    drawn = borrowed(_ROOM, np.int32)
    words = borrowed((MAX_WIDTH, WORDS), np.int32)[: listed.lookups]
    for sweep in range(schedule.sweeps):
        site_odds = odds_of(pieces, model, draws, row, stream, schedule.mean or sweep == 0, odds)
        tabulate(listed, pieces.corpus.alphabet_size, site_odds)
        row = first_row + max(sweep - burn_in, 0) // schedule.thin
        log_total = _draw_sites(pieces, listed, stream, drawn, words, draws.places[row])
        _count_letters(words, draws.counts[row, : listed.width])
        if sweep >= burn_in and (sweep + 1 - burn_in) % schedule.thin == 0:
            log_total += log_marginal_over_odds(pieces, model, draws, row, odds, site_odds)
            out.evidence[motif, chain, row - first_row] = log_total
    give_back((drawn, words, listed.table, listed.sums, listed.stops, listed.free))


@inline
def listed_for(
    pieces: Pieces, lists: Shortlists, motif: int, tallies: Tallies, row: int, odds: Odds
) -> Listed:
    """Its table and its scratch space are borrowed."""
    low, high = lists.offsets[motif], lists.offsets[motif + 1]
    width, gapped = tallies.widths[row], tallies.spacers[row, 0] > 0
    return Listed(
        lists.starts[low:high],
        lists.weights[low:high],
        lists.pieces[low:high],
        lists.zones[low:high],
        lists.words[lists.word_offsets[motif] :],
        width,
        gapped,
        width + tallies.spacers[row, 2],
        gapped - (-width // letters_per_word(pieces.corpus.alphabet_size)),
        borrowed((MAX_WIDTH, WORDS), np.float64),
        odds,
        borrowed(_ROOM, np.float64),
        borrowed(_ROOM, np.float64),
        borrowed(_ROOM, np.int32),
    )


@inline
def tabulate(listed: Listed, alphabet_size: int, site_odds: float) -> None:
    span = letters_per_word(alphabet_size)
    for lookup in range(listed.lookups):
        products, size = listed.table[lookup], 1
        products[0] = 1.0 if lookup else site_odds
        for column in range(span * lookup, min(span * lookup + span, listed.width)):
            for letter in range(alphabet_size - 1, -1, -1):
                odds, longer = listed.odds.matrix[column, letter, 0], products[letter * size :]
                for word in range(size):
                    longer[word] = products[word] * odds
            size *= alphabet_size
    for gap in range((PLACES - GAPS) * listed.gapped):
        listed.table[listed.lookups - 1, gap] = listed.odds.places[GAPS + gap]


@inline
def weight_of(listed: Listed, window: int) -> float:
    at, places = np.uint64(window), listed.odds.places
    weight = listed.weights[at] * places[listed.zones[at]]
    weight *= places[np.uint64(ZONES + (listed.starts[at] & 1))]
    lookup, first = 0, window * listed.lookups
    while lookup < listed.lookups:  # a `for` would be unrolled, which is slower
        weight *= listed.table[np.uint64(lookup), listed.words[np.uint64(first + lookup)]]
        lookup += 1
    return weight


@inline
def piece_end(listed: Listed, first: int) -> int:
    end, piece = first + 1, listed.pieces[np.uint64(first)]
    while end < len(listed.pieces) and listed.pieces[np.uint64(end)] == piece:
        end += 1
    return end


@inline
def sum_placements(
    listed: Listed, first: int, factor: float, stops: np.ndarray, free: np.ndarray
) -> float:
    """The log weight of all placements of sites that do not overlap, in `len(stops)` windows.

    `stops[i]` gets the chance of a site in window i if no later site rules it out, and `free[i]`
    how many of the windows lie wholly before it.
    """
    sums, starts = listed.sums, listed.starts[first:]
    sums[0], log_scale, before = 1.0, 0.0, 0
    for i in range(len(stops)):
        while (starts[np.uint64(before)] >> 1) + listed.reach <= starts[i] >> 1:
            before += 1
        added = factor * weight_of(listed, first + i) * sums[np.uint64(before)]
        total = sums[i + 1] = sums[i] + added
        stops[i], free[i] = added / total, before
        if total > 1e60:
            log_scale += math.log(total)
            for j in range(before, i + 2):
                sums[j] /= total
    return log_scale + math.log(sums[len(stops)])


@inline
def _draw_sites(
    pieces: Pieces,
    listed: Listed,
    stream: np.ndarray,
    drawn: np.ndarray,
    words: np.ndarray,
    places: np.ndarray,
) -> float:
    """Tally the new sites. Returns the log of the summed weights that they were drawn from."""
    words[:], places[:] = 0, 0
    sums, free = listed.stops, listed.free
    none, log_total, product, first = 1e-300 if pieces.site_model == OOPS else 1.0, 0.0, 1.0, 0
    while first < len(listed.starts):
        end, count = first, 0
        if pieces.site_model == ANR:
            end = piece_end(listed, first)
            log_total += sum_placements(listed, first, 1.0, sums[: end - first], free)
            i = end - first - 1
            while i >= 0:
                site = uniform(stream) < sums[i]
                drawn[count], count, i = first + i, count + site, (free[i] if site else i) - 1
        else:
            total, piece = none, listed.pieces[np.uint64(first)]
            while end < len(listed.starts) and listed.pieces[np.uint64(end)] == piece:
                total = sums[np.uint64(end - first)] = total + weight_of(listed, end)
                end += 1
            if 1e-100 < product < 1e100 and 1e-100 < total < 1e100:
                product *= total
            else:
                log_total, product = log_total + math.log(product) + math.log(total), 1.0
            target, i = uniform(stream) * total, 0
            if target > none:
                while sums[np.uint64(i)] < target:
                    i += 1
                drawn[0], count = first + i, 1
        for window in drawn[:count]:
            places[listed.zones[np.uint64(window)]] += 1
            places[np.uint64(ZONES + (listed.starts[np.uint64(window)] & 1))] += 1
            for lookup in range(listed.lookups):
                words[lookup, listed.words[np.uint64(window * listed.lookups + lookup)]] += 1
        first = end
    for gap in range((PLACES - GAPS) * listed.gapped):
        places[GAPS + gap] = words[listed.lookups - 1, gap]
    return log_total + math.log(product)


@helper
def _count_letters(words: np.ndarray, counts: np.ndarray) -> None:
    alphabet_size, counts[:] = counts.shape[1], 0
    span = letters_per_word(alphabet_size)
    for lookup in range(len(words)):
        for word in range(WORDS if span > 1 else alphabet_size):
            if words[lookup, word]:
                for place in range(min(span, len(counts) - span * lookup)):
                    letter = word >> 2 * place & 3 if span > 1 else word
                    counts[span * lookup + place, letter, 0] += words[lookup, word]
