"""HOMER's peaks without their header: a name, a contig, a start from 1, an end and a strand."""

import logging

from gibbsite.errors import InputError
from gibbsite.read.regions.sheet import Row, Sheet, row_of, span

log = logging.getLogger(__name__)

STRANDS = {"+": "+", "-": "-", "0": "+", "1": "-", ".": "."}


def homer(sheet: Sheet) -> list[Row] | None:
    strands = {"".join(row[4:5]) for row in sheet.rows}
    if not strands <= STRANDS.keys() or not sheet.all_spans(2):
        return None
    if sheet.all_spans(1):  # the contigs are numbers, or this is BED with numbers as names
        if not strands <= {"+", "-"}:
            return None
        raise InputError(
            f"{sheet.source}: this could be BED or HOMER's peaks. For HOMER's, add the header "
            "'PeakID chr start end strand'; for BED, put the strand in column 6"
        )
    log.info(f"{sheet.source}: took this for HOMER's peaks, whose starts count from 1.")
    return [
        row_of(row[1], span(row[2], row[3], 1, sheet.source, row), row[0], STRANDS[row[4]])
        for row in sheet.rows
    ]
