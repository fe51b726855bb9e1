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
_COMPLEMENT = bytes.maketrans(b"ACGTURYKMBDHVacgturykmbdhv-.", b"TGCAAYRMKVHDBtgcaayrmkvhdbNN")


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
            choices[region.name].append(_cut(region, contig, letters))
    found, same = {}, cache(partial(are_one, beside_a=keys, beside_b=contigs))
    for region in planned:
        fits = [cut for cut in choices[region.name] if cut.contig == region.contig]
        fits = fits or [cut for cut in choices[region.name] if same(region.contig, cut.contig)]
        if len(fits) == 1:
            found[region.name] = fits[0]
    if not found:
        raise InputError(
            f"no contig names match: {source} has {some([region.contig for region in planned])}, "
            f"but {label(genome)} has {some(contigs)}"
        )
    return found


def _cut(region: Region, contig: str, letters: Any) -> Region:
    """On a circular contig, a region that crosses the origin ends past the contig's end."""
    name, _, start, end, reverse, anchor, symbol, around, _ = region
    length = len(letters)
    if 0 <= start < end <= length:
        text = _bytes(letters[start:end])
    else:
        limit = start + length if around == length else length
        start, end = min(max(start, 0), length), min(max(end, 0), limit)
        spans = (start, min(end, length)), (0, end - length)
        text = b"".join(_bytes(letters[a:b]) for a, b in spans if a < b)
    text = text.translate(_COMPLEMENT)[::-1] if reverse else text.translate(GAPS_AS_UNKNOWN)
    return Region(name, contig, start, end, reverse, anchor, symbol, around, text)


def _bytes(letters: Any) -> bytes:
    return letters.encode() if isinstance(letters, str) else bytes(letters)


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
