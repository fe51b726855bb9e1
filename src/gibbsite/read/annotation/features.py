"""Features of any format, put together into genes, and the names that they go by."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

GENE = re.compile(r"(\w+_)?(pseudo)?gene")
TRANSCRIPT = re.compile(r"\w*(RNA|transcript|_gene_segment)")
_GTF_ATTRIBUTE = re.compile(r'([^\s;]+)\s+(?:"([^"]*)"|([^;\s]+))')
_BIOTYPE = re.compile(r'(?:biotype|gene_type)[= "]+(\w+)')
_FLAGGED = re.compile(r";pseudo(gene)?=(?!false)", re.IGNORECASE)
_SYMBOLS = "gene_name", "gene", "gene_symbol", "Name", "symbol"  # Bakta's Name is the product
_NAMING = re.compile(r"(?!exon|logic).*(id|name|symbol|alias|synonym|locus_tag|xref|gene)", re.I)
_is_naming = lru_cache(1000)(_NAMING.fullmatch)
_NEXT_ATTRIBUTE = re.compile(r';(?= ?[^\s;="]+[ =])')
_GFF_ATTRIBUTE = re.compile(r"\s*[^\s;=]+=")
_PREFIX = re.compile(r"^(gene|rna|cds|transcript|mrna)[-:]|^(file_\d+_)+", re.IGNORECASE)
_ENTREZ = re.compile(r"gene_?id|(entrez|ncbi)[\w-]*", re.IGNORECASE)


@dataclass(slots=True, eq=False)
class Feature:
    """0-based and half-open. Attributes stay text until they are needed, as most never are."""

    kind: str
    id: str
    contig: str
    start: int
    end: int
    strand: str
    parent: str = ""
    attributes: list[str] = field(default_factory=list)  # its own, and then those of its parts
    transcripts: list["Feature"] = field(default_factory=list)
    given_id: str = ""

    @property
    def symbol(self) -> str:
        if not self.attributes:
            return ""
        own = dict(pairs_in(self.attributes[0]))
        symbols = [own[key] for key in _SYMBOLS if own.get(key)]
        return next((symbol for symbol in symbols if symbol != self.id), "".join(symbols[:1]))

    @property
    def pseudo(self) -> bool:
        own = ";" + "".join(self.attributes[:1])
        if biotype := _BIOTYPE.search(own):
            return self.kind.endswith("pseudogene") or biotype[1].endswith("pseudogene")
        parts = ["pseudogen" in part.kind for part in self.transcripts]
        return "pseudogen" in self.kind or bool(_FLAGGED.search(own) or (parts and all(parts)))

    def grow(self, other: "Feature") -> None:
        self.start, self.end = min(self.start, other.start), max(self.end, other.end)


class Annotation(NamedTuple):
    features: list[Feature]
    notes: dict[str, list[str]]  # the attributes of parts that are no features, by their owner
    circular: dict[str, int]


def pairs_in(attributes: str) -> list[tuple[str, str]]:
    if _GFF_ATTRIBUTE.match(attributes):
        pairs = (pair.partition("=") for pair in attributes.split(";"))
        return [(key.strip(), unquote(value.strip())) for key, _, value in pairs]
    return [(key, quoted or bare) for key, quoted, bare in _GTF_ATTRIBUTE.findall(attributes)]


def names_of(features: list[Feature]) -> set[str]:
    """Each of their identifiers, also without its database and without its version.

    A bare number is an Entrez ID. Those of other databases keep a colon before them.
    """
    texts = ";".join(text for feature in features for text in feature.attributes)
    distinct = set(_NEXT_ATTRIBUTE.split(texts))  # a gene's rows repeat most of them
    names = {value for text in distinct for key, value in pairs_in(text) if _is_naming(key)}
    names |= {feature.given_id or feature.id for feature in features}
    names |= set(map(str.strip, ",".join(names).replace(";", ",").split(",")))
    qualified = [name.rpartition(":") for name in names if ":" in name]
    names |= {_PREFIX.sub("", name) for name in names} | {
        name.partition(":")[2] for name in names if name.count(":") > 1
    }
    names |= {
        ":" * (own.isdigit() and not _ENTREZ.fullmatch(database)) + own
        for database, _, own in qualified
    }
    versioned = (name.rpartition(".") for name in names)
    return names | {stem for stem, _, version in versioned if version.isdigit()}


def assemble(annotation: Annotation) -> list[Feature]:
    """Every gene. One that has no row spans its parts, and a lone transcript or CDS is a gene."""
    genes = [feature for feature in annotation.features if GENE.fullmatch(feature.kind)]
    by_id = {(gene.id, gene.contig): gene for gene in reversed(genes)}
    by_place = {(gene.contig, gene.start, gene.end, gene.strand): gene for gene in genes}
    parts = [feature for feature in annotation.features if not GENE.fullmatch(feature.kind)]
    parents = {(part.id, part.contig): part.parent for part in parts if part.id != part.parent}
    rowless: dict[tuple[str, str, str], Feature] = {}
    for part in parts:
        owner = parents.get((part.parent, part.contig)) or part.parent or part.id
        place = part.contig, part.start, part.end, part.strand
        gene = by_id.get((owner, part.contig)) or by_place.get(place)
        if gene is None and (around := by_id.get((_PREFIX.sub("", owner), part.contig))):
            # BRAKER gives the parts' IDs a prefix that their gene's lacks.
            gene = around if around.start <= part.start <= part.end <= around.end else None
        if gene is None:
            new = Feature(part.kind, owner, *place, attributes=part.attributes[:1])
            (gene := rowless.setdefault((owner, part.contig, part.strand), new)).grow(part)
        part.attributes += annotation.notes.get(part.id, [])
        gene.transcripts.append(part)
    for gene in genes:
        gene.attributes += annotation.notes.get(gene.id, [])
    if not rowless:
        return genes
    contigs = {
        name: place
        for place, name in enumerate(dict.fromkeys(f.contig for f in annotation.features))
    }
    return sorted([*genes, *rowless.values()], key=lambda gene: (contigs[gene.contig], gene.start))
