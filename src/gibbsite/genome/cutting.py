"""Cutting planned regions out of a genome."""

import logging
import os
from collections import defaultdict
from collections.abc import Mapping

from gibbsite.errors import InputError, some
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
    for region in planned:
        by_key[_key(region.contig)].append(region)
    contigs, choices = [], defaultdict(list)
    for contig, letters in genome.contigs(lambda contig: _key(contig) in by_key):
        contigs.append(contig)
        for region in by_key.get(_key(contig), []):
            start, end = (min(max(edge, 0), len(letters)) for edge in (region.start, region.end))
            text = letters[start:end] if start < end else b""
            text = (
                text.encode().translate(GAPS_AS_UNKNOWN) if isinstance(text, str) else bytes(text)
            )
            text = text.translate(_COMPLEMENT)[::-1] if region.reverse else text
            cut = region._replace(contig=contig, start=start, end=end, letters=text)
            choices[region.name].append(cut)
    found = {}
    for region in planned:
        cuts = choices[region.name]
        fits = [cut for cut in cuts if cut.contig == region.contig] or cuts
        if len(fits) == 1:
            found[region.name] = fits[0]
    if not found:
        raise InputError(
            f"no contig names match: {source} has {some([region.contig for region in planned])}, "
            f"but {label(genome)} has {some(contigs)}"
        )
    return found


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


def _key(contig: str) -> str:
    """The same for a contig's UCSC and Ensembl names."""
    key = contig.lower().removeprefix("chr")
    return "m" if key in ("mt", "mito") else key
