"""What all layouts of regions share: cells on the way in, and rows on the way out."""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

from gibbsite.errors import InputError

_WHOLE = re.compile(r"\d+(\.0*)?|\d{1,3}(,\d{3})+|\d(\.\d+)?e\+\d\d?", re.ASCII)  # R writes 1e+05
_TRACK = re.compile(r"(track|browser)(\s|$)")
_BARE = re.compile(r"[\w\t.:+-]*")  # with nothing to strip
_NO_TITLE = re.compile(r"\d+|.*\d[-_]\d+(\W{0,3})")


class Row(NamedTuple):
    """0-based and half-open."""

    contig: str
    start: int
    end: int
    name: str
    strand: str
    summit: int | None = None
    blocks: Sequence[tuple[int, int]] = ()
    score: str = ""


class Sheet(NamedTuple):
    source: str
    titles: list[str]  # in lower case; empty if there is no header
    rows: list[list[str]]
    track: str

    def has_strands(self, column: int) -> bool:
        signs = {"".join(row[column : column + 1]) for row in self.rows}
        return signs <= {"+", "-", ".", "*"} and bool(signs & {"+", "-"})

    def all_spans(self, column: int) -> bool:
        """Whether this column and the next could be starts and ends."""
        pairs = ([whole(cell) for cell in row[column : column + 2]] for row in self.rows)
        return all(len(pair) == 2 and 0 <= pair[0] <= pair[1] for pair in pairs)


def sheet_of(text: str, source: str) -> Sheet:
    """The header is the first row if no cell of it is a place, or else the last comment."""
    lines = [line.strip(" ") for line in text.split("\n") if line.strip(' \t,;"')]
    track = "".join(filter(_TRACK.match, lines))
    lines = [line for line in lines if not _TRACK.match(line)] if track else lines
    first = next((place for place, line in enumerate(lines) if not line.startswith("#")), 0)
    rows = [_cells(line) for line in lines if not line.startswith("#")]
    titles = _cells(lines[first - 1].lstrip("# ")) if first else []
    if rows and not any(map(_NO_TITLE.fullmatch, rows[0])):
        titles = rows.pop(0)
        if not rows and len(titles) < 3:
            return Sheet(source, [], [titles], track)
    return Sheet(source, [title.lower().lstrip("# ") for title in titles], rows, track)


def _cells(line: str) -> list[str]:
    if "\t" in line and (line.count("\t") > 1 or not re.search(r"\s\d+\s+\d+(\s|$)", line)):
        cells = line.rstrip("\t").split("\t")
    elif re.match(r"([^\s,;]*|\D*)[,;]", line) and not re.match(
        r"\S+:\d{1,3}(,\d{3})*-[\d,]+(\s|$)", line
    ):
        cells = next(csv.reader([line[:100_000]], delimiter=max(",;", key=line.count)))
    else:
        cells = line.split()
    return cells if _BARE.fullmatch(line) else [cell.strip().strip('"') for cell in cells]


def whole(cell: str) -> int:
    """Its number, or -1."""
    if cell.isascii() and cell.isdigit() and len(cell) < 20:
        return int(cell)
    number = float(cell.replace(",", "")) if _WHOLE.fullmatch(cell) else -1.0
    return int(number) if number.is_integer() else -1


def span(first: str, last: str, base: int, source: str, cells: Sequence[str]) -> tuple[int, int]:
    """Coordinates that count from `base`, as a 0-based, half-open interval."""
    start, end = whole(first.strip()) - base, whole(last.strip())
    if not 0 <= start <= end < 2**40:
        line = "\t".join(cells)[:80]
        raise InputError(f"{source}: expected whole numbers, start before end, in {line!r}")
    return start, end


def row_of(contig: str, ends: tuple[int, int], name: str, strand: str, score: str = "") -> Row:
    name = "_".join(name.split()) if name not in ("", ".") else f"{contig}:{ends[0]}-{ends[1]}"
    return Row(contig, *ends, name, "-" if strand == "-1" else strand, None, (), score)
