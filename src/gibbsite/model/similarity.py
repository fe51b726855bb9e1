"""The motif aligner. It puts draws in phase, and finds twins and matches in libraries."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gibbsite.compiled.bytes import lowest_bit
from gibbsite.compiled.jit import inline, parallel
from gibbsite.compiled.lanes import LANES, lane_bits, lane_max, lanes, load, where
from gibbsite.limits import MAX_WIDTH
from gibbsite.sequences import offsets_of

_TIE = 1e-5  # ties, as in a palindrome, go to the forward strand and the first shift
_PLACES = np.arange(LANES, dtype=np.int32)


class Overlaps(NamedTuple):
    """How each of several matrices best lies along a reference.

    Column j of the matrix, reverse-complemented if `flipped`, meets column j + `shift` of the
    reference.
    """

    shift: np.ndarray
    flipped: np.ndarray
    likeness: np.ndarray  # the cosine of the two whole matrices
    containment: np.ndarray  # the cosine of the weaker one with the part of the other that it meets


class Packed(NamedTuple):
    """Matrices of any widths, end to end."""

    rows: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, matrices: Sequence[np.ndarray] | np.ndarray) -> "Packed":
        if isinstance(matrices, np.ndarray):
            count, width, letters = matrices.shape
            rows = np.ascontiguousarray(matrices, np.float32).reshape(-1, letters)
            return cls(rows, np.arange(count + 1) * width)
        rows = np.concatenate(matrices or [np.zeros((0, 4))], dtype=np.float32)
        return cls(rows, offsets_of([len(matrix) for matrix in matrices]))


class _References(NamedTuple):
    cells: np.ndarray  # [strand, letter, column], with `MAX_WIDTH` empty columns on each side
    energies: np.ndarray  # [strand, column]: the sum of the squares of the columns before it


def overlaps(
    reference: np.ndarray, others: Packed | Sequence[np.ndarray] | np.ndarray, strands: int
) -> Overlaps:
    """Align matrices whose rows are columns' departures from the background."""
    packed = others if isinstance(others, Packed) else Packed.of(others)
    count, (width, letters) = len(packed.offsets) - 1, reference.shape
    result = Overlaps(
        np.zeros(count, np.int64), np.zeros(count, np.bool_), np.zeros(count), np.zeros(count)
    )
    if count:
        both = np.array([reference, reference[::-1, ::-1]][:strands], np.float32)
        cells = np.zeros((strands, letters, width + 2 * MAX_WIDTH + LANES), np.float32)
        cells[:, :, MAX_WIDTH : MAX_WIDTH + width] = both.transpose(0, 2, 1)
        references = _References(cells, np.zeros((strands, width + 1)))
        np.cumsum((both * both).sum(axis=2), axis=1, out=references.energies[:, 1:])
        work = strands * width * packed.rows.size // 24
        _overlap(count, references, packed, result, work=work)
    return result


def departures(counts: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """`counts[..., column, letter]` as frequencies, less the background's."""
    return (counts + frequencies) / (counts.sum(axis=-1, keepdims=True) + 1) - frequencies


@parallel
def _overlap(index: int, references: _References, others: Packed, out: Overlaps) -> None:
    """Shifts lie in the vector lanes."""
    other = others.rows[others.offsets[index] : others.offsets[index + 1]]
    width, best, strand, shift = references.energies.shape[1] - 1, -np.inf, 0, 0
    for side in range(len(references.cells)):
        for first in range(1 - len(other), width, LANES):
            meeting = other[: width - first]  # later columns lie past the reference in every lane
            products = _products(references.cells[side], MAX_WIDTH + first, meeting)
            products = where(load(_PLACES, 0) < width - first, products, -np.inf)
            top = lane_max(products)
            if top > best + _TIE:
                lane = lowest_bit(lane_bits(products >= top - _TIE))
                best, strand, shift = top, side, first + lane
    low, high = max(shift, 0), min(width, len(other) + shift)
    whole, other_whole = references.energies[strand, width], _energy(other)
    met = references.energies[strand, high] - references.energies[strand, low]
    if whole <= other_whole:
        met = _energy(other[low - shift : high - shift])
    out.flipped[index] = strand == 1
    out.shift[index] = width - len(other) - shift if strand else shift
    out.likeness[index] = min(best / (math.sqrt(whole * other_whole) + 1e-12), 1.0)
    out.containment[index] = best / (math.sqrt(min(whole, other_whole) * met) + 1e-12)


@inline
def _products(cells: np.ndarray, first: int, other: np.ndarray) -> Any:
    a = b = c = d = lanes(0, np.float32)  # both alphabets' sizes are multiples of four
    for four in range(other.shape[1] // 4):
        x = 4 * four
        for j in range(len(other)):
            a += other[j, x] * load(cells, (x, first + j))
            b += other[j, x + 1] * load(cells, (x + 1, first + j))
            c += other[j, x + 2] * load(cells, (x + 2, first + j))
            d += other[j, x + 3] * load(cells, (x + 3, first + j))
    return (a + b) + (c + d)


@inline
def _energy(rows: np.ndarray) -> float:
    total = 0.0
    for four in range(rows.shape[1] // 4):
        x = 4 * four
        for j in range(len(rows)):
            a, b, c, d = rows[j, x], rows[j, x + 1], rows[j, x + 2], rows[j, x + 3]
            total += (a * a + b * b) + (c * c + d * d)
    return total
