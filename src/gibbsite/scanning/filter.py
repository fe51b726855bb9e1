"""The scanning kernel: reject windows in bulk with 8-bit sums, then score the survivors exactly.

Text is cut into symbols of four bases, or of one amino acid. A table row, looked up by a symbol,
has a byte for each *lane*: one motif, on one strand, at one phase within the symbol. The byte is
the loss over those letters, scaled so that the limit is 254 and rounded down. Sums saturate at
255, which therefore proves that a window is no hit.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gibbsite.compiled.bytes import add_saturating, below_255, byte_loader, lowest_bit
from gibbsite.compiled.jit import helper, inline, parallel
from gibbsite.compiled.memory import aligned, borrowed, give_back, scratch
from gibbsite.limits import MAX_WIDTH
from gibbsite.scanning.scores import Scores
from gibbsite.sequences import offsets_of

TILE = 1 << 18  # the most starts in a task
PAD = 3 * MAX_WIDTH  # unknown letters that the text needs on each side
_TARGET_SHIFT, _START_SHIFT = 23, 40  # a hit is one number: its start, its target, its loss
_WIDE, _NARROW = 64, 8  # lanes in a row. Narrow rows keep a lone motif's table small.
_MOST_LETTERS = 24  # of a wide motif, the filter sees the most telling stretch
_SYMBOLS = TILE + 2 * PAD
_WAITING = 1024
_LEAD = 4  # letters before a tile: a window in another phase begins in the symbol before


class Filter(NamedTuple):
    tables: np.ndarray  # each group's [lookup, symbol, lane], end to end
    offsets: np.ndarray  # [group]
    lookups: np.ndarray  # [group]: symbols per window
    row_sizes: np.ndarray  # [group]
    targets: np.ndarray  # [group, lane]: 2 * motif + strand, or -1
    columns: np.ndarray  # [group, lane]: the column at which the first symbol begins
    span: int  # letters per symbol
    symbols: int  # distinct ones


def build_filter(scores: Scores) -> Filter:
    strands, letters = scores.losses.shape[1], scores.losses.shape[3] - 1
    span, symbols = (4, 256) if letters == 4 else (1, letters + 1)
    reachable = np.flatnonzero(scores.limits >= 0)
    reachable = reachable[np.argsort(-scores.widths[reachable], kind="stable")]
    lanes = np.repeat(2 * reachable[:, None] + np.arange(strands), span)
    targets = np.append(lanes, np.full(-len(lanes) % _WIDE, -1)).reshape(-1, _WIDE)
    widest = scores.widths[targets[:, 0] // 2]
    lookups = np.minimum((widest + 2 * span - 2) // span, _MOST_LETTERS // span)
    row_sizes = np.where(targets[:, _NARROW] < 0, _NARROW, _WIDE)
    offsets = offsets_of(lookups * symbols * row_sizes)
    tables = aligned((offsets[-1],), np.uint8)
    tables.fill(255)
    columns = np.zeros_like(targets)
    built = Filter(tables, offsets, lookups, row_sizes, targets, columns, span, symbols)
    _fill_tables(len(targets), scores, built, work=4 * len(tables))
    return built


@parallel
def _fill_tables(group: int, scores: Scores, built: Filter) -> None:
    span, size = built.span, built.row_sizes[group]
    table, sums = built.tables[built.offsets[group] :], scratch(256, np.int64)
    for lane in range(size):
        motif, strand = divmod(built.targets[group, lane], 2)
        if motif < 0:
            continue
        losses, limit = scores.losses[motif, strand, : scores.widths[motif]], scores.limits[motif]
        first = _most_telling(losses, limit, lane % span, span, span * built.lookups[group])
        built.columns[group, lane] = first
        for lookup in range(built.lookups[group]):
            sums[: built.symbols] = 0
            for place in range(span):
                column = first + span * lookup + place
                for symbol in range(built.symbols if 0 <= column < len(losses) else 0):
                    sums[symbol] += losses[column, symbol >> 2 * place & 3 if span == 4 else symbol]
            for symbol in range(built.symbols):
                scaled = int(sums[symbol] * (254 / max(limit, 1)) - 1e-9)
                row = lookup * built.symbols + symbol
                table[row * size + lane] = scaled if sums[symbol] <= limit else 255


@helper
def _most_telling(losses: np.ndarray, limit: int, phase: int, span: int, length: int) -> int:
    """The first of the `length` columns, in this phase, that lose the most."""
    best, best_first = -1, 0
    for first in range(-phase, len(losses), span):
        total = 0
        for column in range(max(first, 0), min(first + length, len(losses))):
            for letter in range(losses.shape[1] - 1):
                total += min(losses[column, letter], limit + 1)
        if total > best:
            best, best_first = total, first
    return best_first


class Text(NamedTuple):
    ascii: np.ndarray  # ASCII, with `PAD` to spare beyond the starts that are scanned
    codes: np.ndarray  # [ASCII value]


class Tiles(NamedTuple):
    edges: np.ndarray  # [tile + 1]: the starts that each one owns
    hits: np.ndarray  # [tile, hit]
    counts: np.ndarray  # [tile, 0], a cache line apart: one past its row's end is an overflow


@inline
def unpack(hit: int) -> tuple[int, int, int, int]:
    """Its start, motif, strand and loss."""
    target = (hit & (1 << _START_SHIFT) - 1) >> _TARGET_SHIFT
    return hit >> _START_SHIFT, target >> 1, target & 1, hit & (1 << _TARGET_SHIFT) - 1


@parallel
def find_hits(tile: int, scores: Scores, built: Filter, text: Text, tiles: Tiles) -> None:
    """Sift the tile for each group of lanes. Survivors wait, to be scored many at a time."""
    low, high = tiles.edges[tile], tiles.edges[tile + 1]
    # The stretch that a lane sees begins up to a motif's width after the start that it stands for.
    steps = (high - low + _LEAD + MAX_WIDTH) // built.span + 1
    symbols = borrowed(_SYMBOLS, np.uint8)[: steps + 3 + _MOST_LETTERS // built.span]
    _symbolise(text, low - _LEAD, built.span, symbols)
    survivors, tiles.counts[tile, 0] = scratch((_WAITING, 2), np.int64), 0
    for group in range(len(built.lookups)):
        for first in range(0, steps, _WAITING):
            part = first, min(first + _WAITING, steps)
            if built.row_sizes[group] == _WIDE:
                count = _sift_wide(built, group, symbols, part, survivors)
            else:
                count = _sift_narrow(built, group, symbols, part, survivors)
            _rescore(scores, built, text, tiles, tile, group, survivors[:count])
    give_back((symbols,))


@helper
def _symbolise(text: Text, first: int, span: int, out: np.ndarray) -> None:
    letters = text.ascii[first : first + span * len(out)]
    if span == 1:
        for p in range(len(out)):
            out[p] = text.codes[letters[p]]
        return
    # Bits 1 to 3 of A, C, G, T and U give their codes. An N passes for a base until it is scored.
    fours = letters.view(np.uint32)
    for p in range(len(out)):
        codes = np.uint32((fours[p] >> 1 ^ fours[p] >> 2) & 0x03030303)
        out[p] = np.uint32(codes * np.uint32(0x01041040)) >> 24


def _sifter(size: int) -> Callable[..., int]:
    load_row = byte_loader(size)

    def sift(
        built: Filter, group: int, symbols: np.ndarray, steps: tuple[int, int], out: np.ndarray
    ) -> int:
        """List each step at which some lane survives, with a bit for each such lane."""
        table, count = built.tables[built.offsets[group] : built.offsets[group + 1]], 0
        lookup_size, one, two, three = (
            built.symbols * size,
            np.uint64(1),
            np.uint64(2),
            np.uint64(3),
        )
        for step in range(steps[0], steps[1], 4):
            at, lookup = np.uint64(step), lookup_size
            a = load_row(table, size * symbols[at])
            b = load_row(table, size * symbols[at + one])
            c = load_row(table, size * symbols[at + two])
            d = load_row(table, size * symbols[at + three])
            while lookup < len(table):
                at += one
                a = add_saturating(a, load_row(table, lookup + size * symbols[at]))
                b = add_saturating(b, load_row(table, lookup + size * symbols[at + one]))
                c = add_saturating(c, load_row(table, lookup + size * symbols[at + two]))
                d = add_saturating(d, load_row(table, lookup + size * symbols[at + three]))
                lookup += lookup_size
            if below_255(a & b & c & d):
                count = _note(out, count, step, below_255(a))
                count = _note(out, count, step + 1, below_255(b))
                count = _note(out, count, step + 2, below_255(c))
                count = _note(out, count, step + 3, below_255(d))
        return count

    sift.__qualname__ = f"sift_{size}"
    return helper(sift)


_sift_wide, _sift_narrow = _sifter(_WIDE), _sifter(_NARROW)


@inline
def _note(survivors: np.ndarray, count: int, step: int, lanes: int) -> int:
    survivors[np.uint64(count), 0], survivors[np.uint64(count), 1] = step, lanes
    return count + (lanes != 0)


@helper
def _rescore(
    scores: Scores,
    built: Filter,
    text: Text,
    tiles: Tiles,
    tile: int,
    group: int,
    survivors: np.ndarray,
) -> None:
    low, high, out, count = (
        tiles.edges[tile],
        tiles.edges[tile + 1],
        tiles.hits[tile],
        tiles.counts[tile, 0],
    )
    for index in range(len(survivors)):
        step, lanes = survivors[index, 0], survivors[index, 1]
        while lanes:
            lane, lanes = np.uint64(lowest_bit(lanes)), lanes & (lanes - 1)
            start = low - _LEAD + step * built.span - built.columns[group, lane]
            if not low <= start < high:
                continue
            target = built.targets[group, lane]
            motif, loss = np.uint64(target >> 1), 0
            losses = scores.losses[motif, np.uint64(target & 1)]
            for column in range(scores.widths[motif]):
                loss += losses[column, text.codes[text.ascii[np.uint64(start + column)]]]
            if loss <= scores.limits[motif]:
                if count < len(out):
                    out[np.uint64(count)] = start << _START_SHIFT | target << _TARGET_SHIFT | loss
                count += 1
    tiles.counts[tile, 0] = count
