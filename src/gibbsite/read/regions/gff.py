"""Rows of GFF or GTF, such as the binding sites that some CLIP tools write."""

import re

from gibbsite.read.regions.sheet import Row, Sheet, row_of, span

_NAME = re.compile(r"(?:^|;)\s*(?:ID|Name)=([^;]+)")


def gff(sheet: Sheet) -> list[Row] | None:
    nine = all(len(row) == 9 and row[6] in "+-.?" and row[7] in ".012" for row in sheet.rows)
    if not nine or sheet.all_spans(1) or not sheet.all_spans(3):
        return None
    names = (_NAME.search(row[8]) for row in sheet.rows)
    return [
        row_of(
            row[0],
            span(row[3], row[4], 1, sheet.source, row),
            name[1] if name else "",
            row[6],
            row[5],
        )
        for row, name in zip(sheet.rows, names, strict=True)
    ]
