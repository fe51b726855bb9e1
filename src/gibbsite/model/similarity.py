"""The motif aligner. It puts draws in phase, and finds twins and matches in libraries."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gibbsite.compiled.jit import inline, parallel
from gibbsite.compiled.lanes import LANES, lane_sum, lanes, load
from gibbsite.compiled.memory import scratch
from gibbsite.limits import MAX_LETTERS, MAX_WIDTH
from gibbsite.sequences import offsets_of

_CELLS = MAX_WIDTH * MAX_LETTERS + LANES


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
    cells: np.ndarray  # [strand, column and letter], with `MAX_WIDTH` empty columns on each side
    width: int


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
        both = np.zeros((strands, width + 2 * MAX_WIDTH + LANES, letters), np.float32)
        both[:, MAX_WIDTH : MAX_WIDTH + width] = [reference, reference[::-1, ::-1]][:strands]
        references = _References(both.reshape(strands, -1), width)
        work = strands * width * packed.rows.size // 16
        _overlap(count, references, packed, result, work=work)
    return result


def departures(counts: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """`counts[..., column, letter]` as frequencies, less the background's."""
    return (counts + frequencies) / (counts.sum(axis=-1, keepdims=True) + 1) - frequencies


@parallel
def _overlap(index: int, references: _References, others: Packed, out: Overlaps) -> None:
    rows = others.rows[others.offsets[index] : others.offsets[index + 1]]
    (other_width, letters), width = rows.shape, references.width
    other = scratch(_CELLS, np.float32)[: rows.size + -rows.size % LANES]
    other[rows.size :] = 0
    for column in range(other_width):
        for letter in range(letters):
            other[column * letters + letter] = rows[column, letter]
    best, best_strand, best_shift = -np.inf, 0, 0
    for strand in range(len(references.cells)):
        for shift in range(1 - other_width, width):
            at, sums = (MAX_WIDTH + shift) * letters, lanes(0, np.float32)
            for cell in range(0, len(other), LANES):
                sums += load(other, cell) * load(references.cells, (strand, at + cell))
            if lane_sum(sums) > best + 1e-5:  # ties, as in a palindrome, go to the forward strand
                best, best_strand, best_shift = lane_sum(sums), strand, shift
    reference = references.cells[best_strand, MAX_WIDTH * letters :]
    low, high = max(best_shift, 0), min(width, other_width + best_shift)
    whole, other_whole = (
        _energy(reference, 0, width, letters),
        _energy(other, 0, other_width, letters),
    )
    if other_whole < whole:
        met = _energy(reference, low, high, letters)
    else:
        met = _energy(other, low - best_shift, high - best_shift, letters)
    out.flipped[index] = best_strand == 1
    out.shift[index] = width - other_width - best_shift if best_strand else best_shift
    out.likeness[index] = min(best / (math.sqrt(whole * other_whole) + 1e-12), 1.0)
    out.containment[index] = best / (math.sqrt(min(whole, other_whole) * met) + 1e-12)


@inline
def _energy(cells: np.ndarray, low: int, high: int, letters: int) -> float:
    """The sum of squares of these columns."""
    total = 0.0
    for cell in cells[low * letters : high * letters]:
        total += cell * cell
    return total
