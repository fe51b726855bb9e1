"""The features of GenBank files."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from gibbsite.read.annotation.features import GENE, TRANSCRIPT, Annotation, Feature
from gibbsite.read.genbank import genbank_records


def genbank_features(blocks: Iterable[str], source: str, transcripts: bool) -> Annotation:
    features, circular = [], {}
    for record in genbank_records(blocks, source):
        if record.annotations.get("topology") == "circular":
            circular[record.id] = len(record)
        for given in record.features:
            wanted = (
                given.type == "CDS"
                or GENE.fullmatch(given.type)
                or TRANSCRIPT.fullmatch(given.type)
            )
            parts = given.location.parts if wanted and given.location else []
            if own := [part for part in parts if part.ref is None]:  # others lie in other records
                given.location = sum(own[1:], own[0])
                features.append(_feature(given, record.id, circular.get(record.id, 0)))
    _part_namesakes(features)
    return Annotation(features, {}, circular)


def _part_namesakes(features: list[Feature]) -> None:
    """With no gene rows, two tRNAs of one name in two places are two genes."""
    genes = {(gene.contig, gene.id) for gene in features if not gene.parent}
    namesakes = defaultdict(list)
    for part in features:
        if part.parent and (part.contig, part.parent) not in genes:
            namesakes[part.contig, part.parent, part.kind].append(part)
    for parts in namesakes.values():
        if min(part.end for part in parts) <= max(part.start for part in parts):
            for part in parts:
                part.id = part.parent = f"{part.parent}:{part.start}-{part.end}"


def _feature(given: Any, contig: str, circumference: int) -> Feature:
    """Its gene is the one with its locus tag, or else with its gene name."""
    location, notes = given.location, given.qualifiers
    parts = location.parts[:: location.strand or 1]
    start, end = int(location.start), int(location.end)
    if 0 < circumference < 2 * (parts[0].start - parts[-1].start):  # it crosses the origin
        start, end = int(parts[0].start), int(parts[-1].end) + circumference
    gene = (notes.get("locus_tag") or notes.get("gene") or [f"{contig}:{start}-{end}"])[0]
    text = ";".join(
        f"{key}={quote(value)}" for key in notes if key != "translation" for value in notes[key]
    )
    place = contig, start, end, {1: "+", -1: "-"}.get(location.strand, ".")
    if GENE.fullmatch(given.type):
        kind = "pseudogene" if {"pseudo", "pseudogene"} & notes.keys() else "gene"
        return Feature(kind, gene, *place, attributes=[text])
    own = (notes.get("transcript_id") or notes.get("protein_id") or [gene])[0]
    return Feature(given.type, own, *place, gene, [text])
