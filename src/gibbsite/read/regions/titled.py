"""Tables whose header names the columns: those of MACS, HOMER, R and featureCounts."""

import logging
import re

from gibbsite.read.regions.bed import bed
from gibbsite.read.regions.homer import STRANDS
from gibbsite.read.regions.sheet import Row, Sheet, row_of, span, whole

log = logging.getLogger(__name__)

_TITLES = {
    "contig": r"chr|chrom|chromosome(_name)?|seq_?names?|seqid|contig|scaffold",
    "start": r"(chrom|peak)?[_.]?start([_.]position)?",
    "end": r"(chrom|peak)?[_.]?(end|stop)([_.]position)?",
    "name": r"name( \(cmd.*)?|(peak|gene|region)?[ _.]?(id|name)( \(cmd.*)?",
    "strand": r"strand",
    "summit": r"abs_summit",
    "width": r"width|length",
}
_HOMER = re.compile(r"peakid|name \(cmd")
_FROM_ONE = re.compile(rf"{_HOMER.pattern}|geneid|seqnames")


def titled(sheet: Sheet) -> list[Row] | None:
    titles = sheet.titles
    if titles and _HOMER.match(titles[0]) and all(r[5:6] in (["+"], ["-"]) for r in sheet.rows):
        return bed(sheet)  # pos2bed.pl keeps HOMER's header above its BED
    if {len(row) for row in sheet.rows} == {len(titles) + 1}:  # R gives row names no title
        titles = ["", *titles]
    found = {
        role: place
        for role, pattern in _TITLES.items()
        for place, title in reversed(list(enumerate(titles)))
        if re.fullmatch(pattern, title)
    }
    if not {"contig", "start", "end"} <= found.keys():
        return None
    records = [
        dict.fromkeys(_TITLES, "") | {r: "".join(row[c : c + 1]) for r, c in found.items()}
        for row in sheet.rows
    ]
    base = _base(titles, records, sheet.source)
    like_bed = (base, found["contig"], found["start"], found["end"]) == (0, 0, 1, 2)
    plain = bed(sheet) if like_bed else None
    rows = []
    for number, (cells, row) in enumerate(zip(records, sheet.rows, strict=True)):
        ends = span(cells["start"], cells["end"], base, sheet.source, row)
        strand = STRANDS.get(cells["strand"], "") if _HOMER.match(titles[0]) else cells["strand"]
        name = cells["name"] or row[0] * (not titles[0] and whole(row[0]) < 0)
        made = row_of(cells["contig"], ends, name, strand)
        if at := cells["summit"]:
            made = made._replace(summit=span(at, at, base, sheet.source, row)[0])
        elif plain:
            made = made._replace(summit=plain[number].summit, blocks=plain[number].blocks)
        rows.append(made)
    return rows


def _base(titles: list[str], records: list[dict[str, str]], source: str) -> int:
    """Whether starts count from 0 or from 1."""
    extra = {whole(r["width"]) - whole(r["end"]) + whole(r["start"]) for r in records if r["width"]}
    if extra in ({0}, {1}):
        return extra.pop()
    if "chromstart" in titles or any(record["start"] == "0" for record in records):
        return 0
    if any(map(_FROM_ONE.match, titles)):
        return 1
    log.info(f"{source}: took the starts to count from 0, as in BED.")
    return 0
