"""Which records have a site of each motif, and whether those stand out along some axes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gibbsite.compare.axes import Axis
from gibbsite.compare.trend import log_gains, log_p_of, odds_ratios
from gibbsite.compiled.jit import parallel
from gibbsite.compiled.memory import atomic_max, scratch
from gibbsite.model.markov import record_at
from gibbsite.motif import Motif
from gibbsite.read.sequences import blocks_of
from gibbsite.scanning.filter import Tiles, unpack
from gibbsite.scanning.scanner import Scanner
from gibbsite.scanning.scores import least_p_values
from gibbsite.scanning.stream import batches_of
from gibbsite.sequences import Sequences

CUTOFFS = np.array([1e-5, 1e-4, 3e-4, 1e-3])  # site p-values; each motif is tested at them all
_CUTOFF_COUNT = len(CUTOFFS)
_MOST_CELLS = 1 << 27  # of records by motifs, at a time
_EXACT = 200  # motifs; with more, fine scores would take longer to tabulate than to scan with
_TABULATED = 64  # motifs in a task


class Tests(NamedTuple):
    """Each is `[motif, axis]`, at the cutoff that separates best."""

    sequences: np.ndarray  # of the upper levels, here and in the next two
    with_site: np.ndarray
    expected: np.ndarray  # from the lower levels
    odds_ratio: np.ndarray
    cutoff: np.ndarray
    log_p: np.ndarray  # corrected for the cutoffs and the directions
    direction: np.ndarray


def compare_motifs(
    motifs: Sequence[Motif], data: Sequences, axes: list[Axis], background: np.ndarray, strands: int
) -> Tests:
    step, parts = max(_MOST_CELLS // len(data), 1), []
    coarse = len(motifs) > _EXACT
    for some in (motifs[first : first + step] for first in range(0, len(motifs), step)):
        cutoffs = _cutoffs(some, background, coarse)
        passed = _cutoffs_passed(
            Scanner(some, data.alphabet, background, strands, cutoffs[:, -1], coarse), cutoffs, data
        )
        parts.append(np.stack([_test(passed, cutoffs, axis) for axis in axes], axis=2))
    return Tests(*np.concatenate(parts, axis=1))


def _cutoffs(motifs: Sequence[Motif], background: np.ndarray, coarse: bool) -> np.ndarray:
    """A short motif's loosest is one that its best site passes, rounded up to two digits."""
    cutoffs, least = np.tile(CUTOFFS, (len(motifs), 1)), least_p_values(motifs, background, coarse)
    unit = 10 ** (np.floor(np.log10(np.maximum(least, CUTOFFS[-1]))) - 1)
    cutoffs[:, -1] = np.clip(np.ceil(least / unit) * unit, CUTOFFS[-1], 1)
    return cutoffs


def _cutoffs_passed(scanner: Scanner, cutoffs: np.ndarray, data: Sequences) -> np.ndarray:
    """`[record, motif]`: how many its best site passes."""
    tails = np.split(scanner.scores.p_values, scanner.scores.offsets[1:-1])
    limits = np.array(
        [tail.searchsorted(own) for tail, own in zip(tails, cutoffs * (1 + 1e-9), strict=True)]
    )
    passed = np.zeros((len(data), len(cutoffs)), np.uint8)
    for batch in batches_of(blocks_of(data)):
        for tiles in scanner.tiles(batch):
            arguments = tiles, batch.origins, limits, passed[batch.first_record :]
            _note_best(len(tiles.counts), *arguments, work=5 * tiles.counts[:, 0].sum())
    return passed


@parallel
def _note_best(
    tile: int, tiles: Tiles, origins: np.ndarray, limits: np.ndarray, out: np.ndarray
) -> None:
    """Each group of motifs has its hits nearly in order, so the next one's record is near."""
    record = record_at(origins, tiles.edges[tile])
    for hit in tiles.hits[tile, : tiles.counts[tile, 0]]:
        start, motif, _, loss = unpack(hit)
        while record + 1 < len(origins) and origins[record + 1] <= start:
            record += 1
        while origins[record] > start:
            record -= 1
        count, m = 0, np.uint64(motif)
        for cutoff in range(len(CUTOFFS)):
            count += loss < limits[m, cutoff]
        if count > out[np.uint64(record), m]:  # a record may reach into the next tile
            atomic_max(out[np.uint64(record)], m, np.uint8(count))


def _test(passed: np.ndarray, cutoffs: np.ndarray, axis: Axis) -> np.ndarray:
    """The fields of `Tests`, each by motif."""
    kept = np.flatnonzero(axis.strata >= 0)
    _, strata = np.unique(axis.strata[kept], return_inverse=True)
    shape = len(cutoffs), len(CUTOFFS), strata.max(initial=0) + 1, axis.steps, 2
    tables, cells = np.zeros(shape, np.float32), strata * axis.steps + axis.levels[kept]
    flat = tables.reshape(*shape[:2], -1, 2)
    order = np.argsort(cells, kind="stable")
    _tabulate(
        -(-len(cutoffs) // _TABULATED), passed, kept[order], cells[order], flat, work=passed.size
    )
    amounts, ways = np.arange(axis.steps), max(len(axis.directions), 1)
    gains = np.stack(
        [log_gains(each, amounts) for each in (tables, tables[..., ::-1, :])[:ways]], 2
    )
    best = np.where(
        gains.any(axis=(1, 2)), gains.reshape(len(gains), -1).argmax(axis=1), gains[0].size - ways
    )
    motifs, (cutoff, direction) = np.arange(len(gains)), np.divmod(best, ways)
    log_p = np.minimum(log_p_of(gains[motifs, cutoff, direction]) + math.log(gains[0].size), 0)
    chosen = tables[motifs, cutoff].astype(np.float64)
    lower, upper = (
        chosen[:, :, : axis.steps // 2].sum(axis=2),
        chosen[:, :, -(axis.steps // 2) :].sum(axis=2),
    )
    expected = (lower[..., 1] * upper.sum(axis=2) / np.maximum(lower.sum(axis=2), 1)).sum(axis=1)
    odds = odds_ratios(np.stack([lower, upper], axis=3))
    counts = upper.sum(axis=(1, 2)), upper[..., 1].sum(axis=1), expected
    return np.stack([*counts, odds, cutoffs[motifs, cutoff], log_p, direction])


@parallel
def _tabulate(
    task: int, passed: np.ndarray, records: np.ndarray, cells: np.ndarray, out: np.ndarray
) -> None:
    """Count each cell's records without and with a site: `out[motif, cutoff, cell, 2]`."""
    first, size = task * _TABULATED, 0
    having = scratch((_CUTOFF_COUNT, _TABULATED), np.int32)
    having[:] = 0
    for place in range(len(records)):
        own, size = passed[records[place], first : first + _TABULATED], size + 1
        for cutoff in range(_CUTOFF_COUNT):
            for motif in range(len(own)):
                having[cutoff, motif] += own[motif] >= _CUTOFF_COUNT - cutoff
        if place + 1 == len(records) or cells[place + 1] != cells[place]:
            for cutoff in range(_CUTOFF_COUNT):
                for motif in range(len(own)):
                    out[first + motif, cutoff, cells[place], 0] = size - having[cutoff, motif]
                    out[first + motif, cutoff, cells[place], 1] = having[cutoff, motif]
            having[:], size = 0, 0
