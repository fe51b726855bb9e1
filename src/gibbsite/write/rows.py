"""A table's rows as lines of text, at tens of millions a second."""

import math
import string
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from gibbsite.compiled.bytes import lowest_bit
from gibbsite.compiled.jit import inline, parallel
from gibbsite.compiled.lanes import LANES, lane_bits, lanes, load, moved_up, store
from gibbsite.table import Labels, Table

SEPARATOR = "\0"  # it goes before each of the names that `escape` is given as one text

_ROWS_PER_TASK, _ROWS_PER_CHUNK = 1 << 11, 1 << 16
_FEW_NAMES = 4096
_LABEL, _PADDED, _SCIENTIFIC = -1, -2, -3  # any other kind of field is a number of decimals
_MOST_DIGITS, _LONGEST_NUMBER, _MOST_EXPONENT = 15, 24, 300
_TENS = 10.0 ** np.arange(-_MOST_EXPONENT, _MOST_EXPONENT + 1)
_PLACE_VALUES = np.append(10.0 ** np.arange(-_MOST_DIGITS, 1), np.zeros(LANES))
_NEWLINE, _MINUS, _POINT, _ZERO, _E = b"\n-.0e"


class _Layout(NamedTuple):
    kinds: np.ndarray  # [field]
    sizes: np.ndarray  # [field]: the most bytes that it takes
    firsts: np.ndarray  # [field]: its first label, or the place of its padded text
    values: np.ndarray  # [field, row]: a number, or which of its labels
    texts: np.ndarray  # all labels, each after a separator, and then padded text
    separators: np.ndarray  # label f is the literal text before field f


def render(template: str, table: Table, escape: Callable[[str], str]) -> Iterator[Any]:
    """A line per row. `{name:2}` is a column with two decimals; other floats get four digits."""
    parts = list(string.Formatter().parse(template))
    for first in range(0, len(table), _ROWS_PER_CHUNK):
        rows = table.select(slice(first, first + _ROWS_PER_CHUNK))
        layout, tasks = _lay_out(parts, rows, escape), -(-len(rows) // _ROWS_PER_TASK)
        room = min(len(rows), _ROWS_PER_TASK) * (layout.sizes.sum() + len(template)) + 2 * LANES
        out, sizes = np.empty((tasks, room), np.uint8), np.empty(tasks, np.int64)
        _write_rows(tasks, layout, out, sizes, work=40 * len(rows))
        yield from (text[:size].data for text, size in zip(out, sizes, strict=True))


def _lay_out(parts: list, table: Table, escape: Callable[[str], str]) -> _Layout:
    kinds, sizes, firsts = np.zeros((3, len(parts)), np.int64)
    values, known = np.empty((len(parts), len(table))), len(parts)
    labels, padded = [_joined([literal for literal, *_ in parts]).encode()], list[bytes]()
    for field, (_, name, decimals, _) in enumerate(parts):
        column = table.stored[name]
        if isinstance(column, Labels):
            column = column.compacted() if len(column.names) > _FEW_NAMES else column
            labels.append(escape(_joined(column.names)).encode(errors="backslashreplace"))
            kinds[field], firsts[field], values[field] = _LABEL, known, column.index
            sizes[field], known = np.diff(_separators(labels[-1])).max(), known + len(column.names)
        elif column.dtype.kind == "S":
            kinds[field], sizes[field] = _PADDED, column.itemsize
            firsts[field] = sum(map(len, padded))
            padded.append(column.tobytes())
        else:
            kinds[field] = 0 if column.dtype.kind != "f" else int(decimals or _SCIENTIFIC)
            sizes[field], values[field] = _LONGEST_NUMBER, column
    separators = _separators(b"".join(labels))
    firsts[kinds == _PADDED] += separators[-1]
    texts = np.frombuffer(b"".join([*labels, *padded, bytes(LANES)]), np.uint8)
    return _Layout(kinds, sizes, firsts, values, texts, separators)


def _joined(names: Any) -> str:
    text = SEPARATOR + SEPARATOR.join(names)
    if text.count(SEPARATOR) == len(names):
        return text
    return _joined([name.replace(SEPARATOR, "") for name in names])


def _separators(labels: bytes) -> np.ndarray:
    return np.append(np.flatnonzero(np.frombuffer(labels, np.uint8) == 0), len(labels))


@parallel
def _write_rows(task: int, layout: _Layout, outs: np.ndarray, sizes: np.ndarray) -> None:
    """Text moves a whole vector at a time, and what overshoots is then written over."""
    out, at, first = outs[task], 0, task * _ROWS_PER_TASK
    for row in range(first, min(first + _ROWS_PER_TASK, layout.values.shape[1])):
        for field in range(len(layout.kinds)):
            at = _put_label(out, at, layout, field)
            kind, value = layout.kinds[field], layout.values[field, row]
            if kind == _LABEL:
                at = _put_label(out, at, layout, layout.firsts[field] + int(value))
            elif kind == _PADDED:
                size = layout.sizes[field]
                at = _put_padded(out, at, layout.texts, layout.firsts[field] + row * size, size)
            elif kind == _SCIENTIFIC:
                at = _put_scientific(out, at, value)
            else:
                at = _put_number(out, at, value, kind)
        out[at] = _NEWLINE
        at += 1
    sizes[task] = at


@inline
def _put_label(out: np.ndarray, at: int, layout: _Layout, index: int) -> int:
    first = layout.separators[np.uint64(index)] + 1
    size = layout.separators[np.uint64(index + 1)] - first
    done = 0
    while done < size:
        store(out, at + done, load(layout.texts, first + done))
        done += LANES
    return at + size


@inline
def _put_padded(out: np.ndarray, at: int, texts: np.ndarray, first: int, size: int) -> int:
    for done in range(0, size, LANES):
        letters = load(texts, first + done)
        store(out, at + done, letters)
        zeros = lane_bits(letters == 0)
        if zeros:
            return at + min(done + lowest_bit(zeros), size)
    return at + size


@inline
def _put_scientific(out: np.ndarray, at: int, value: float) -> int:
    twos = (np.float64(value).view(np.int64) >> 52) - 1023
    exponent = (
        math.floor(twos * math.log10(2)) if _TENS[0] < value < _TENS[-2] else 0
    )  # or one short
    exponent += value >= 9.9995 * _TENS[np.uint64(_MOST_EXPONENT + exponent)]
    at = _put_number(out, at, value * _TENS[np.uint64(_MOST_EXPONENT - exponent)], 3)
    if not exponent:
        return at
    out[at] = _E
    return _put_number(out, at + 1, float(exponent), 0)


@inline
def _put_number(out: np.ndarray, at: int, value: float, decimals: int) -> int:
    scaled = np.rint(value * _TENS[np.uint64(_MOST_EXPONENT + decimals)])
    out[np.uint64(at)] = _MINUS
    at, scaled, digits = at + (scaled < 0), abs(scaled), decimals + 1
    while digits < _MOST_DIGITS and scaled >= _TENS[np.uint64(_MOST_EXPONENT + digits)]:
        digits += 1
    whole = digits - decimals
    store(out, at, _digits(scaled, digits))
    if not decimals:
        return at + whole
    out[np.uint64(at + whole)] = _POINT
    store(out, at + whole + 1, _digits(scaled, decimals))
    return at + digits + 1


@inline
def _digits(whole: float, count: int) -> Any:
    """The last `count` digits, from the first lane on."""
    first = _MOST_DIGITS + 1 - count
    leading = lanes((whole + 0.5) * load(_PLACE_VALUES, first), np.int64)
    before = moved_up(leading, 1, int((whole + 0.5) * _PLACE_VALUES[np.uint64(first - 1)]))
    return lanes(leading, np.uint8) - 10 * lanes(before, np.uint8) + _ZERO
