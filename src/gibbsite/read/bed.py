"""BED, narrowPeak, and the peak tables of MACS and HOMER."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from gibbsite.errors import InputError


class BedRow(NamedTuple):
    contig: str
    start: int
    end: int
    name: str
    strand: str
    summit: int | None


def bed_rows(text: str, source: str) -> list[BedRow]:
    rows: list[BedRow] = []
    parse: Callable[[list[str], str, str], BedRow] = _bed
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
            is_macs = fields[3:4] == ["length"] and "pileup" in fields
            parse = partial(_macs, fields) if is_macs else _bed
        else:
            rows.append(parse(fields, source, line))
    return rows


def _bed(fields: list[str], source: str, line: str) -> BedRow:
    start, end = span(fields[1], fields[2], 0, f"{source}, as BED", line)
    name, _, strand, *_, offset = [*fields, *[""] * 7][3:10]
    narrow = (len(fields) == 10 or "narrowpeak" in source.lower()) and offset.isdecimal()
    summit = start + int(offset) if narrow and start + int(offset) <= end else None
    return _row(fields[0], (start, end), name, strand, summit)


def _macs(titles: list[str], fields: list[str], source: str, line: str) -> BedRow:
    """`peaks.xls` counts from 1. That of broad peaks has no summits."""
    cells = dict(zip(titles, fields, strict=False))
    at = cells.get("abs_summit")
    summit = span(at, at, 1, source, line)[0] if at else None
    ends = span(fields[1], fields[2], 1, source, line)
    return _row(fields[0], ends, cells.get("name", ""), "", summit)


def _homer(fields: list[str], source: str, line: str) -> BedRow:
    if fields[5:6] in (["+"], ["-"]):  # pos2bed.pl keeps the header above its BED
        return _bed(fields, source, line)
    name, contig, first, last, strand = [*fields, "", ""][:5]
    return _row(contig, span(first, last, 1, source, line), name, strand, None)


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
