"""Names with a number or a label: from CSV, TSV or BED, a data frame or a mapping."""

import csv
import logging
import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from gibbsite.errors import InputError, some
from gibbsite.read.names import UniqueNames
from gibbsite.read.regions import region_rows
from gibbsite.read.sequences import is_path
from gibbsite.read.text import label, read_text

log = logging.getLogger(__name__)

# In order of preference. A test statistic counts only if it has a sign.
_SCORES = r"stat|t|z|zscore", r"(avg_)?log_?2?_?(fc|fold_?changes?)", r"scores?"
_GROUPS = (r"(seurat_)?clusters?|groups?|class|label|module|cell_?type",)
_MARKER_CHANGE = re.compile(r"avg_log2?FC|logfoldchanges", re.I)  # as Seurat and Scanpy title it
_MISSING = "", "na", "nan", "none", "null", "<na>", "n/a", "#n/a"
_LIKE_BED = re.compile(r"^[^\s#]+\t\d+\t\d+\t[^\t\n]*\t", re.MULTILINE)


def read_column(
    table: Any, column: str | None, numeric: bool, known: Callable[[str], object]
) -> tuple[str, list[tuple[str, Any]]]:
    """The title of the column of values, and each row's name and value, where it has one.

    The names are in whichever column has the most that are `known`.
    """
    source = label(table) if is_path(table) else "the table"
    columns = _file_columns(read_text(table), source, known) if is_path(table) else _columns(table)
    if len(columns) < 2 or not any(columns.values()):
        raise InputError(f"{source}: expected rows with a name and a value")
    worth = {title: _named(cells, known) for title, cells in columns.items() if title != column}
    names = columns.pop(max(worth, key=lambda title: worth[title]))
    column = column or _choose(columns, numeric, source)
    if column not in columns:
        raise InputError(f"{source}: has no column {column!r}, but {some(list(columns), 12)}")
    rows = list(zip(names, columns[column], strict=True))
    if not numeric and (title := next(filter(_MARKER_CHANGE.fullmatch, columns), None)):
        rows = [row for row, cell in zip(rows, columns[title], strict=True) if cell[:1] != "-"]
        if down := len(names) - len(rows):
            log.info(f"Left out {down:,} markers whose {title} is negative.")
    pairs = [(name, cell) for name, cell in rows if cell.lower() not in _MISSING]
    if len(pairs) < len(rows):
        log.info(f"Left out {len(rows) - len(pairs):,} rows that have no {column}.")
    if not numeric:
        return column, pairs
    if bad := [cell for _, cell in pairs if math.isnan(_number(cell))]:
        raise InputError(f"{source}: expected numbers in {column}, not {bad[0][:40]!r}")
    return column, [(name, _number(cell)) for name, cell in pairs]


def _named(cells: list[str], known: Callable[[str], object]) -> float:
    """Ranks and cluster numbers may happen to be Entrez IDs."""
    probed = set(cells[:: 1 + len(cells) // 200])
    numbers = all(not math.isnan(_number(cell)) for cell in probed)
    return sum(bool(known(cell)) for cell in probed if "." not in cell or not numbers) / (
        1 + numbers
    )


def _choose(columns: dict[str, list[str]], numeric: bool, source: str) -> str:
    if numeric:
        columns = {
            t: cells
            for t, cells in columns.items()
            if not all(math.isnan(_number(c)) for c in cells)
        }
    for pattern in _SCORES if numeric else _GROUPS:
        for title, cells in columns.items():
            signed = pattern != _SCORES[0] or any(cell.startswith("-") for cell in cells)
            if re.fullmatch(pattern, title, re.IGNORECASE) and signed:
                return title
    if len(titled := [title for title in columns if title != "index"]) != 1:
        cause = (
            f"name one of {some(titled, 12)} with --column" if titled else "no column has numbers"
        )
        raise InputError(f"{source}: {cause}")
    return titled[0]


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def _columns(table: Any) -> dict[str, list[str]]:
    if isinstance(table, Mapping) or not hasattr(table, "columns"):
        given = {"name": list(table.keys()), "value": [value for _, value in table.items()]}
    else:
        given = {"index": table.index} if hasattr(table, "index") else {}
        given |= {str(title): table[title] for title in table.columns}
    return {title: list(map(str, cells)) for title, cells in given.items()}


def _is_caption(line: str, following: str, known: Callable[[str], object]) -> bool:
    """One cell, above a line of no name and no number. R's header over row names has data below."""
    own, below = (re.findall(r'[^\t;,"]+', text) for text in (line, following))
    words = (word for cell in below for word in {cell, *cell.split()})
    return len(own) == 1 and not any(known(w) or not math.isnan(_number(w)) for w in words)


def _file_columns(text: str, source: str, known: Callable[[str], object]) -> dict[str, list[str]]:
    lines = [line for line in text.split("\n") if line.strip(' \t,;"') and line[0] != "#"]
    if (
        lines
        and _LIKE_BED.search("\n".join(lines[: 1 + lines[0].startswith("track")]))
        and not known(lines[-1].split()[0])
    ):
        rows = region_rows(text, source)
        names = UniqueNames().assign([row.name for row in rows])
        return {"name": names, "score": [row.score for row in rows]}
    while len(lines) > 2 and _is_caption(lines[0], lines[1], known):
        del lines[0]
    delimiter = next(
        (sign for sign in "\t;," if lines and sign in lines[0] and sign in lines[-1]), " "
    )
    lines = [line.strip() for line in lines] if delimiter == " " else lines
    try:
        cells = [
            [cell.strip() for cell in row]
            for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        ]
    except csv.Error as error:
        raise InputError(f"{source}: {error}") from None
    width = max((c + 1 for row in cells for c, cell in enumerate(row) if cell), default=0)
    cells = [row[:width] for row in cells]  # some programs end each row with a delimiter
    titles = [f"column {number}" for number in range(1, width + 1)]
    if cells and not any(map(known, cells[0])):
        given = ([""] * width + cells.pop(0))[-width:]  # R gives row names no title
        titles = UniqueNames().assign([title or "index" for title in given])
    return {title: ["".join(row[c : c + 1]) for row in cells] for c, title in enumerate(titles)}
