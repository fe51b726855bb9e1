"""BED, with BED12's blocks and narrowPeak's summits."""

import re

from gibbsite.read.regions.sheet import Row, Sheet, row_of, span, whole

_NUMBER = re.compile(r"-?\d*\.?\d+(e[-+]?\d+)?|NA|inf", re.IGNORECASE)


def bed(sheet: Sheet) -> list[Row] | None:
    if min(map(len, sheet.rows)) < 3:
        return None
    kind = f"{sheet.source} {sheet.track}".lower()
    narrow, rows = "narrowpeak" in kind or _is_narrow(sheet.rows), []
    # Without a name or a score, people put the strand straight after.
    stranded = next(filter(sheet.has_strands, (5, 3, 4)), 5)
    gapped = "gappedpeak" in kind or all(
        len(row) == 15 and all(map(_NUMBER.fullmatch, row[12:])) and row[5] == "."
        for row in sheet.rows
    )
    for cells in sheet.rows:
        ends = span(cells[1], cells[2], 0, f"{sheet.source}, as BED", cells)
        padded = [*cells, *[""] * 9]
        score = padded[6 if narrow else 4]  # narrowPeak's own stops at 1000
        row = row_of(cells[0], ends, padded[3] * (stranded != 3), padded[stranded], score)
        if narrow and 0 <= whole(padded[9]) <= row.end - row.start:
            row = row._replace(summit=row.start + whole(padded[9]))
        elif padded[11] and not gapped:
            row = row._replace(blocks=_blocks(row, *padded[9:12]))
        rows.append(row)
    return rows


def _is_narrow(rows: list[list[str]]) -> bool:
    """Ten columns, or IDR's twenty: a strand, three measures, and a summit inside the peak.

    Measures that are all whole numbers are counts, unless a summit is marked as unknown.
    """
    if not all(len(row) in (10, 20) and row[5] in ("+", "-", ".") for row in rows):
        return False
    measures = [cell for row in rows for cell in row[6:9]]
    inside = all(
        row[9] == "-1" or 0 <= whole(row[9]) <= whole(row[2]) - whole(row[1]) for row in rows
    )
    counts = min(map(whole, measures)) >= 0 and "." not in "".join(measures)
    return (
        inside
        and all(map(_NUMBER.fullmatch, measures))
        and not (counts and all(r[9] != "-1" for r in rows))
    )


def _blocks(row: Row, count: str, sizes: str, offsets: str) -> list[tuple[int, int]]:
    """None unless they fit the row, as other tables of twelve columns would not."""
    lengths, starts = ([whole(n) for n in cell.rstrip(",").split(",")] for cell in (sizes, offsets))
    blocks = [(row.start + at, row.start + at + n) for at, n in zip(starts, lengths, strict=False)]
    fitting = whole(count) == len(lengths) == len(starts) > 1 and min(*lengths, *starts) >= 0
    return blocks if fitting and blocks[0][0] == row.start and blocks[-1][1] <= row.end else []
