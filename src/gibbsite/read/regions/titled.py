"""Tables whose header names the columns: those of MACS, HOMER, R and featureCounts."""

import logging
import re

from gibbsite.read.regions.bed import bed
from gibbsite.read.regions.homer import STRANDS
from gibbsite.read.regions.sheet import Row, Sheet, row_of, span, whole

log = logging.getLogger(__name__)

_TITLES = {
    "contig": r"chr|chrom|chromosome(_name|/scaffold name)?|seq_?names?|seqid|contig|scaffold",
    "start": r"(chrom|peak)?[_.]?start([_.]position)?|gene start \(bp\)",
    "end": r"(chrom|peak)?[_.]?(end|stop)([_.]position)?|gene end \(bp\)",
    "name": r"name( \(cmd.*)?|(peak|gene|region)?[ _.]?(stable )?(id|name)( \(cmd.*)?",
    "strand": r"strand",
    "summit": r"abs_summit",
    "offset": r"summit|peak",  # from the start, as in MACS 1 and narrowPeak
    "width": r"width|length",
}
_HOMER = re.compile(r"peakid|name \(cmd")
_FROM_ONE = re.compile(rf"{_HOMER.pattern}|geneid|seqnames|gene start|start_position")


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
    if "offset" in found and titles[found["offset"]] == "peak" and "signalvalue" not in titles:
        del found["offset"]  # it is a name or a number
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
        if plain:  # what the header leaves unnamed is as in BED
            own = plain[number]
            made = made._replace(
                strand=made.strand or own.strand, summit=own.summit, blocks=own.blocks
            )
        if at := cells["summit"]:
            made = made._replace(summit=span(at, at, base, sheet.source, row)[0])
        elif 0 <= (offset := whole(cells["offset"])) <= made.end - made.start:
            made = made._replace(summit=made.start + offset)
        elif made.start <= offset <= made.end:
            made = made._replace(summit=offset - base)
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
