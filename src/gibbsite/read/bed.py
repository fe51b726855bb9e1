"""BED, narrowPeak, and the peak tables of MACS and HOMER."""

import re
from typing import NamedTuple

from gibbsite.errors import InputError

_NUMBER = r"-?[\d.]+(?:[eE][-+]?\d+)?"
_NARROW_PEAK = re.compile(rf"(?:{_NUMBER}\t){{3}}(\d+)")  # columns 7 to 10


class BedRow(NamedTuple):
    contig: str
    start: int
    end: int
    name: str
    strand: str
    summit: int | None


def bed_rows(text: str, source: str) -> list[BedRow]:
    rows: list[BedRow] = []
    parse = _bed
    for line in map(str.strip, text.split("\n")):
        fields = line.split("\t") if line.count("\t") >= 2 else line.split()
        fields = [field.strip().strip('"') for field in fields]
        if not rows and len(fields) > 4 and fields[0].lstrip("# ").startswith("PeakID"):
            parse = _homer
        elif not line or line.startswith("#") or line.split()[0] in ("track", "browser"):
            continue
        elif len(fields) < 3:
            raise InputError(f"{source}: expected a contig, a start and an end in {line[:80]!r}")
        elif not rows and "start" in fields[1].lower():  # a header
            parse = _macs if fields[3:4] == ["length"] and "pileup" in fields else _bed
        else:
            rows.append(parse([*fields, "", "", ""], source, line))
    return rows


def _bed(fields: list[str], source: str, line: str) -> BedRow:
    start, end = span(fields[1], fields[2], 0, f"{source}, as BED", line)
    peak = _NARROW_PEAK.fullmatch("\t".join(fields[6:10]))
    has_blocks = re.fullmatch(r"[\d,]+\t[\d,]+", "\t".join(fields[10:12])) and fields[11][0] == "0"
    summit = start + int(peak[1]) if peak and not has_blocks else end + 1
    return _row(fields[0], (start, end), fields[3], fields[5], summit if summit <= end else None)


def _macs(fields: list[str], source: str, line: str) -> BedRow:
    """`peaks.xls` counts from 1. That of broad peaks has nine columns, and no summit."""
    *given, name = filter(None, fields)
    summit = span(fields[4], fields[4], 1, source, line)[0] if len(given) == 9 else None
    return _row(fields[0], span(fields[1], fields[2], 1, source, line), name, "", summit)


def _homer(fields: list[str], source: str, line: str) -> BedRow:
    return _row(fields[1], span(fields[2], fields[3], 1, source, line), fields[0], fields[4], None)


def _row(contig: str, ends: tuple[int, int], name: str, strand: str, summit: int | None) -> BedRow:
    name = "_".join(name.split()) if name not in ("", ".") else f"{contig}:{ends[0]}-{ends[1]}"
    return BedRow(contig, *ends, name, strand, summit)


def span(first: str, last: str, base: int, source: str, line: str) -> tuple[int, int]:
    """Coordinates that count from `base`, as a 0-based, half-open interval."""
    try:
        start, end = int(first) - base, int(last)
    except ValueError:
        start = end = -1
    if not 0 <= start <= end < 2**40:
        raise InputError(f"{source}: expected whole numbers, start before end, in {line[:80]!r}")
    return start, end
