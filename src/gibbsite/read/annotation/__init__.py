"""Genes from GFF3, GTF, GenBank or BED."""

import logging
import os
import re
from collections.abc import Iterable

from gibbsite.errors import InputError
from gibbsite.read.annotation.features import Annotation, Feature, assemble
from gibbsite.read.annotation.genbank import genbank_features
from gibbsite.read.annotation.gff import LIKE_GFF, gff_features
from gibbsite.read.genbank import LIKE_GENBANK
from gibbsite.read.names import UniqueNames
from gibbsite.read.regions import region_rows
from gibbsite.read.text import label, peek, read_whole_lines

log = logging.getLogger(__name__)


def _bed_features(blocks: Iterable[str], source: str, transcripts: bool) -> Annotation:
    rows = region_rows("".join(blocks), source)
    return Annotation([Feature("gene", row.name, *row[:3], row.strand) for row in rows], {}, {})


_FORMATS = {rf"\A{LIKE_GENBANK}": genbank_features, LIKE_GFF: gff_features, "": _bed_features}


def read_genes(
    path: str | os.PathLike, transcripts: bool = False
) -> tuple[list[Feature], dict[str, int]]:
    """The genes that have a strand, with unique IDs, and the lengths of the circular contigs.

    Only if `transcripts` are wanted do all genes know theirs.
    """
    first, blocks = peek(read_whole_lines(path))
    parse = next(parse for sign, parse in _FORMATS.items() if re.search(sign, first, re.MULTILINE))
    annotation = parse(blocks, label(path), transcripts)
    genes = assemble(annotation)
    stranded = [gene for gene in genes if gene.strand in ("+", "-")]
    if not stranded:
        where = " (BED's column 6)" * (parse is _bed_features)
        cause = f"none of its genes has a strand{where}" if genes else "holds no genes"
        raise InputError(f"{label(path)}: {cause}")
    if len(stranded) < len(genes):
        log.info(f"Skipped {len(genes) - len(stranded):,} features that have no strand.")
    return with_unique_ids(stranded), annotation.circular


def with_unique_ids(features: list[Feature]) -> list[Feature]:
    ids = UniqueNames().assign(["_".join(feature.id.split()) for feature in features])
    for feature, unique in zip(features, ids, strict=True):
        feature.id, feature.given_id = unique, feature.id
    return features
