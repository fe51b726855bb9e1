"""Cutting planned regions out of a genome."""

import logging
import os
from collections import defaultdict
from collections.abc import Mapping
from functools import cache, partial
from typing import Any

from gibbsite.errors import InputError, some
from gibbsite.genome.contigs import are_one, key_of
from gibbsite.genome.regions import Region, Regions
from gibbsite.limits import MAX_INPUT_LETTERS
from gibbsite.read.fasta import GAPS_AS_UNKNOWN
from gibbsite.read.genome import Genome
from gibbsite.read.text import label

log = logging.getLogger(__name__)
_COMPLEMENT = bytes.maketrans(b"ACGTURYKMBDHVacgturykmbdhv", b"TGCAAYRMKVHDBtgcaayrmkvhdb")


def cut_out(genome: str | os.PathLike, planned: list[Region], source: str) -> dict[str, Region]:
    """By name, those that lie on a known contig: clipped, with their letters and its own name.

    `source` names the file that they came from.
    """
    if sum(region.end - region.start for region in planned) > MAX_INPUT_LETTERS:
        raise InputError(f"{source}: over the limit of {MAX_INPUT_LETTERS:,} letters")
    genome = genome if isinstance(genome, Genome) else Genome(genome)
    by_key: dict[str, list[Region]] = defaultdict(list)
    keys = {contig: key_of(contig) for contig in {region.contig for region in planned}}
    for region in planned:
        by_key[keys[region.contig]].append(region)
    contigs, choices = [], defaultdict(list)
    for contig, letters in genome.contigs(lambda contig: key_of(contig) in by_key):
        contigs.append(contig)
        for region in by_key.get(key_of(contig), []):
            choices[region.name].append(_cut(region._replace(contig=contig), letters))
    found, same = {}, cache(partial(are_one, beside_a=keys, beside_b=contigs))
    for region in planned:
        cuts = [cut for cut in choices[region.name] if same(region.contig, cut.contig)]
        fits = [cut for cut in cuts if cut.contig == region.contig] or cuts
        if len(fits) == 1:
            found[region.name] = fits[0]
    if not found:
        raise InputError(
            f"no contig names match: {source} has {some([region.contig for region in planned])}, "
            f"but {label(genome)} has {some(contigs)}"
        )
    return found


def _cut(region: Region, letters: Any) -> Region:
    """On a circular contig, a region that crosses the origin ends past the contig's end."""
    length = len(letters)
    limit = region.start + length if region.circumference == length else length
    start, end = min(max(region.start, 0), length), min(max(region.end, 0), limit)
    parts = (letters[a:b] for a, b in ((start, min(end, length)), (0, end - length)) if a < b)
    text = b"".join(part.encode() if isinstance(part, str) else bytes(part) for part in parts)
    text = text.translate(GAPS_AS_UNKNOWN)
    text = text.translate(_COMPLEMENT)[::-1] if region.reverse else text
    return region._replace(start=start, end=end, letters=text)


def report_losses(planned: list[Region], cut: Mapping[str, Region], kind: str) -> Regions:
    """The planned regions that have letters. Notices tell what became of the others."""
    pairs = [(plan, cut[plan.name]) for plan in planned if plan.name in cut]
    if renamed := [f"{a.contig} to {b.contig}" for a, b in pairs if a.contig != b.contig]:
        log.info(f"Matched contig names: {some(renamed)}.")
    if missing := [plan.contig for plan in planned if plan.name not in cut]:
        log.warning(f"Skipped {len(missing):,} {kind}s on unknown contigs: {some(missing)}.")
    if clipped := sum((a.start, a.end) != (b.start, b.end) for a, b in pairs):
        log.info(f"Clipped {clipped:,} {kind}s at the end of a contig.")
    kept = [region for _, region in pairs if region.letters]
    if not kept:
        raise InputError("no bases are left after clipping at contig ends and neighbouring genes")
    if empty := len(pairs) - len(kept):
        log.info(f"Skipped {empty:,} {kind}s that have no bases left after clipping.")
    return Regions(kept, kind)
