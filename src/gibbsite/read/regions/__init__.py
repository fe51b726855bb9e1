"""Tables of regions, in whichever layout their header and their rows show."""

from gibbsite.errors import InputError
from gibbsite.read.regions.bed import bed
from gibbsite.read.regions.gff import gff
from gibbsite.read.regions.homer import homer
from gibbsite.read.regions.loci import loci
from gibbsite.read.regions.sheet import Row, sheet_of
from gibbsite.read.regions.titled import titled

_LAYOUTS = gff, titled, loci, homer, bed  # each gives None if the sheet is not its own


def region_rows(text: str, source: str) -> list[Row]:
    sheet = sheet_of(text, source)
    if not sheet.rows:
        return []
    for layout in _LAYOUTS:
        if (rows := layout(sheet)) is not None:
            return rows
    shortest = min(sheet.rows, key=len)
    line = "\t".join(shortest)
    raise InputError(f"{source}: expected a contig, a start and an end in {line[:80]!r}")
