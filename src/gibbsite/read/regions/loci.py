"""Places written as one word, such as chr1:100-200 or chr1-100-200."""

import logging
import re

from gibbsite.read.regions.sheet import Row, Sheet, row_of, span, whole

log = logging.getLogger(__name__)

_LOCUS = re.compile(r"(.+)[-:_]([\d,]+)(?:[-_:]|\.\.)([\d,]+)(?:[:(]([-+*.])\)?)?")


def loci(sheet: Sheet) -> list[Row] | None:
    """In the first or second column. BED's contigs and names may look like them too."""
    first = sheet.rows[0]
    if ":" not in first[0] and (sheet.all_spans(1) or sheet.all_spans(2)):
        return None
    column = next((c for c, cell in enumerate(first[:2]) if _LOCUS.fullmatch(cell)), 0)
    places = [_LOCUS.fullmatch("".join(row[column : column + 1])) for row in sheet.rows]
    if not all(places):
        return None
    found = list(filter(None, places))
    base = int(all(whole(place[2]) for place in found))
    log.info(f"{sheet.source}: took the starts in {found[0][0]} and the like to count from {base}.")
    beside = range(len(first)) if "strand" in sheet.titles else [column + 1]
    side = next(filter(sheet.has_strands, beside), None)
    strands = (
        at[4] or "" if side is None else row[side]
        for at, row in zip(found, sheet.rows, strict=True)
    )
    return [
        row_of(at[1], span(at[2], at[3], base, sheet.source, [at[0]]), at[0], strand)
        for at, strand in zip(found, strands, strict=True)
    ]
