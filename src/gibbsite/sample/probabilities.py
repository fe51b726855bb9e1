"""The probability of a site at every start, given the chains' odds. Nothing is drawn here."""

from typing import Any, NamedTuple

import numpy as np

from gibbsite.compiled.jit import helper, inline, parallel
from gibbsite.compiled.lanes import LANES, lane_sum, lanes, larger, load, store
from gibbsite.compiled.memory import scratch
from gibbsite.limits import MAX_WIDTH
from gibbsite.model.windows import ANR, Windows, opposite_start, record_length, starts_end
from gibbsite.sample.any_sites import RUN, SUMS, sum_placements, weigh_run
from gibbsite.sample.one_site import weight_of_none
from gibbsite.sample.state import State
from gibbsite.sample.weights import TILE, rows_for, too_sharp, underflowed, weigh

LONGEST_ANR_RECORD = 2048
_HELD_TILES = 16  # a record's first tiles are weighed once, and any others twice
_ROOM, _ANR_ROOM = _HELD_TILES + 1, LONGEST_ANR_RECORD + MAX_WIDTH


class Probabilities(NamedTuple):
    """Means over all lanes."""

    sites: np.ndarray  # [position]
    bars: np.ndarray  # [record]: what a window gets there that alone would make a site even odds


def site_probabilities(windows: Windows, state: State) -> Probabilities:
    """The state's odds may have been drawn for other records, at the same width."""
    records, groups, size = len(windows.usable), len(state.odds), len(windows.weights)
    out = Probabilities(np.zeros(size, np.float32), np.zeros(records))
    add = _add_any_sites if windows.site_model == ANR else _add_one_site
    add(records, windows, state, 1 / (groups * LANES), out, work=3 * groups * size)
    return out


@parallel
def _add_one_site(
    record: int, windows: Windows, state: State, lane_share: float, out: Probabilities
) -> None:
    weights, scales = scratch((_ROOM, TILE, LANES), np.float32), scratch((_ROOM, LANES), np.float64)
    begin, end = windows.bounds[record], starts_end(windows, record)
    for group in range(len(state.odds) if windows.usable[record] else 0):
        exactly = too_sharp(state, group)
        while True:
            totals = lanes(weight_of_none(windows, record), np.float64)
            for first in range(begin, end, TILE):
                place = min((first - begin) // TILE, _HELD_TILES)
                tile = weights[place, : rows_for(end - first)]
                store(scales, place, weigh(windows, state, group, first, False, exactly, tile))
                totals += load(scales, place) * lanes(_sum_of(tile), np.float64)
            if exactly or not underflowed(state, group, totals):
                break
            exactly = True
        out.bars[record] += lane_share * lane_sum(load(state.site_odds, group) / totals)
        for first in range(begin, end, TILE):
            place = min((first - begin) // TILE, _HELD_TILES)
            tile = weights[place, : rows_for(end - first)]
            if place == _HELD_TILES:
                store(scales, place, weigh(windows, state, group, first, False, exactly, tile))
            shares = lanes(lane_share * load(scales, place) / totals, np.float32)
            sums = out.sites[first:]
            for row in range(min(TILE, end - first)):
                sums[row] += lane_sum(shares * load(tile, row))


@inline
def _sum_of(tile: np.ndarray) -> Any:
    total = lanes(0, np.float32)
    for row in range(0, len(tile), 4):
        left, right = load(tile, row) + load(tile, row + 1), load(tile, row + 2)
        total += left + (right + load(tile, row + 3))
    return total


@parallel
def _add_any_sites(
    record: int, windows: Windows, state: State, lane_share: float, out: Probabilities
) -> None:
    """Follow `draw_run`'s backward draw down every path at once."""
    width, first = windows.width, windows.bounds[record]
    count = record_length(windows, record) - width + 1
    stops = scratch((LONGEST_ANR_RECORD, 2, LANES), np.float32)[: max(count, 0)]
    sites, out.bars[record] = scratch((_ANR_ROOM, LANES), np.float32), 1.0
    for group in range(len(state.odds) if windows.usable[record] else 0):
        _chances_of_stopping(windows, state, group, record, stops)
        sites[count : count + width] = 0
        arriving = lanes(lane_share, np.float32)
        for i in range(count - 1, -1, -1):
            arriving += load(sites, i + width)
            forward, reverse = arriving * load(stops, (i, 0)), arriving * load(stops, (i, 1))
            store(sites, i, forward + reverse)
            arriving -= forward + reverse
            out.sites[np.uint64(first + i)] += lane_sum(forward)
            if windows.strands == 2:
                out.sites[np.uint64(opposite_start(windows, record, first + i))] += lane_sum(
                    reverse
                )


@helper
def _chances_of_stopping(
    windows: Windows, state: State, group: int, record: int, out: np.ndarray
) -> None:
    """`out[i, strand]`: the chance of a site at start i, if no later site rules it out."""
    width, sums = windows.width, scratch((SUMS, LANES), np.float64)
    sums[:width] = 1
    for done in range(0, len(out), RUN):
        weights = scratch((RUN, 2, LANES), np.float64)[: len(out) - done]
        weigh_run(windows, state, group, record, windows.bounds[record] + done, weights)
        shrink = 1 / sum_placements(weights, width, sums)
        for i in range(len(weights)):
            forward, reverse, after = load(weights, (i, 0)), load(weights, (i, 1)), width + i
            stopping = 1 - load(sums, after - 1) / load(sums, after)
            stopping /= larger(forward + reverse, 1e-300)
            store(out, (done + i, 0), lanes(stopping * forward, np.float32))
            store(out, (done + i, 1), lanes(stopping * reverse, np.float32))
        for i in range(width):
            store(sums, i, shrink * load(sums, len(weights) + i))
