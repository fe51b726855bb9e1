"""Windows around peaks."""

import logging
import os

from gibbsite.errors import InputError, check_range
from gibbsite.genome.cutting import cut_out, report_losses
from gibbsite.genome.regions import Region, Regions
from gibbsite.limits import MAX_REACH
from gibbsite.read.names import UniqueNames
from gibbsite.read.regions import region_rows
from gibbsite.read.text import label, read_text

log = logging.getLogger(__name__)

_FLANK = 50
_WIDE = 300


def peaks(
    genome: str | os.PathLike, regions: str | os.PathLike, flank: int | None = None
) -> Regions:
    """Each region of a table such as BED, on its own strand. Each block of BED12 is a region.

    One with a summit, or of a single base, becomes 50 bases on each side of that. With `flank`,
    every region becomes that many on each side of its summit or middle.
    """
    reach = _FLANK if flank is None else flank
    check_range("flank", reach, 1, MAX_REACH)
    rows = region_rows(read_text(regions), label(regions))
    if not rows:
        raise InputError(f"{label(regions)}: holds no regions")
    if spliced := sum(bool(row.blocks) for row in rows):
        log.info(f"Took only the blocks of {spliced:,} spliced regions, each as a region.")
    rows = [row._replace(start=a, end=b) for row in rows for a, b in row.blocks or [row[1:3]]]
    planned, whole = [], []
    for name, row in zip(UniqueNames().assign([row.name for row in rows]), rows, strict=True):
        anchor = (row.start + row.end) // 2 if row.summit is None else row.summit
        start, end = anchor - reach, anchor + reach + 1
        if flank is None and row.summit is None and (row.end - row.start > 1 or row.blocks):
            start, end = row.start, row.end
            whole.append(end - start)
        planned.append(Region(name, row.contig, start, end, row.strand == "-", anchor))
    if centred := len(rows) - len(whole):
        log.info(f"Took {reach:,} bases on each side of {centred:,} summits or middles.")
    if whole:
        mean = sum(whole) // len(whole)
        advice = " If sites lie near their middles, try --flank 100." if mean > _WIDE else ""
        log.info(f"Took {len(whole):,} regions whole, {mean:,} bases on average.{advice}")
    return report_losses(planned, cut_out(genome, planned, label(regions)), "region")
