"""Genes from GFF3, GTF or BED."""

import itertools
import logging
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from gibbsite.errors import InputError
from gibbsite.read.bed import bed_rows, span
from gibbsite.read.names import UniqueNames
from gibbsite.read.text import label, read_whole_lines

log = logging.getLogger(__name__)

_LIKE_GFF = re.compile(
    r"^##gff|^[^\t\n#][^\t\n]*\t[^\t\n]*\t[^\t\n]*[A-Za-z][^\t\n]*\t\d+\t\d+\t", re.MULTILINE
)
_GTF_ATTRIBUTE = re.compile(r'([^\s;]+)\s+(?:"([^"]*)"|([^;\s]+))')
_GENE_ID = re.compile(r'gene_id[^\S\n]+"?([^";\n]*)')
_SYMBOLS = ("Name", "gene_name", "gene")
_OTHER_NAMES = ("locus_tag", "gene_id", "old_locus_tag", "Alias", "gene_synonym")
_BIOTYPES = ("gene_biotype", "gene_type", "biotype")
_PARTS = ("mRNA", "transcript", "exon", "CDS")


@dataclass(slots=True)
class Gene:
    id: str
    contig: str
    start: int
    end: int
    strand: str
    symbol: str = ""
    other_names: tuple[str, ...] = ()
    pseudo: bool = False


def read_genes(path: str | os.PathLike) -> list[Gene]:
    """The genes that have a strand, with unique IDs. One that has no row spans its parts."""
    blocks = read_whole_lines(path)
    first = next(blocks, "")
    blocks = itertools.chain([first], blocks)
    if _LIKE_GFF.search(first):
        genes = _gff_genes(blocks, label(path))
    else:
        rows = bed_rows("".join(blocks), label(path))
        genes = [Gene(row.name, row.contig, row.start, row.end, row.strand) for row in rows]
    stranded = [gene for gene in genes if gene.strand in ("+", "-")]
    if not stranded:
        cause = "none of its genes has a strand (BED's column 6)" if genes else "holds no genes"
        raise InputError(f"{label(path)}: {cause}")
    if len(stranded) < len(genes):
        log.info(f"Skipped {len(genes) - len(stranded):,} features that have no strand.")
    ids = UniqueNames().assign(["_".join(gene.id.split()) for gene in stranded])
    for gene, unique in zip(stranded, ids, strict=True):
        gene.id, gene.other_names = unique, (gene.id, *gene.other_names)
    return stranded


def _gff_genes(blocks: Iterable[str], source: str) -> list[Gene]:
    """Millions of rows describe parts of genes. They are parsed only where a gene lacks its row."""
    genes: list[Gene] = []
    with_rows: set[str] = set()
    assembled: dict[tuple[str, str, str], Gene] = {}
    gtf = False
    for block in blocks:
        block, sequences, _ = ("\n" + block).partition("\n##FASTA")
        block += "\n"
        for line in _lines_with(block, "gene\t"):
            fields = _fields(line, source)
            if fields and (fields[2] in ("gene", "pseudogene") or fields[2].endswith("_gene")):
                genes.append(_gene(fields, source, ("ID", "gene_id", *_SYMBOLS, "locus_tag")))
                with_rows.update([genes[-1].id, *_GENE_ID.findall(fields[8])])
        mentioned = set(_GENE_ID.findall(block))
        gtf = gtf or bool(mentioned)
        if mentioned - with_rows or not genes:
            _assemble(block, source, with_rows, assembled)
        if sequences:
            break
        _fields(block.rstrip("\n").rpartition("\n")[2], source)  # a file cut short ends badly
    orphans = [gene for gene in assembled.values() if gene.id not in with_rows]
    return genes + orphans if gtf or not genes else genes


def _assemble(
    block: str, source: str, skipped: set[str], genes: dict[tuple[str, str, str], Gene]
) -> None:
    """Grow `genes` to span the parts in this block."""
    for line in block.split("\n"):
        if not (fields := _fields(line, source)):
            continue
        if named := _GENE_ID.search(fields[8]):
            keys = [named[1]]
        elif fields[2] in _PARTS:  # GFF3: a transcript stands for its gene, with its exons in it
            attributes = _attributes(fields[8])
            parents = "" if fields[2] in _PARTS[:2] else attributes.get("Parent", "")
            keys = (parents or attributes.get("ID", "")).split(",")
        else:
            continue
        if not keys[0]:
            raise InputError(f"{source}: expected a gene_id, an ID or a Parent in {line[:120]!r}")
        for key in (key for key in keys if key not in skipped):
            if gene := genes.get((key, fields[0], fields[6])):
                start, end = span(fields[3], fields[4], 1, source, line)
                gene.start, gene.end = min(gene.start, start), max(gene.end, end)
            else:
                gene = genes[key, fields[0], fields[6]] = _gene(fields, source, ())
                gene.id = key


def _lines_with(block: str, text: str) -> Iterator[str]:
    end = 0
    while (at := block.find(text, end)) >= 0:
        end = block.find("\n", at)
        yield block[block.rfind("\n", 0, at) + 1 : end]


def _fields(line: str, source: str) -> list[str] | None:
    fields = line.split("\t")
    if line.startswith(("#", "track", "browser")) or not line.strip():
        return None
    if len(fields) < 9:
        raise InputError(f"{source}: expected 9 tab-separated columns in {line[:80]!r}")
    return fields


def _gene(fields: list[str], source: str, id_keys: tuple[str, ...]) -> Gene:
    attributes = _attributes(fields[8])
    start, end = span(fields[3], fields[4], 1, source, "\t".join(fields))
    name = next(filter(None, map(attributes.get, id_keys)), f"{fields[0]}:{start}-{end}")
    symbols = [attributes[key] for key in _SYMBOLS if attributes.get(key)]
    others = [word for key in _OTHER_NAMES for word in attributes.get(key, "").split(",") if word]
    kinds = fields[2], *(attributes.get(key, "") for key in _BIOTYPES)
    gene = Gene(name, unquote(fields[0].strip()), start, end, fields[6], "".join(symbols[:1]))
    gene.other_names = *symbols, *others
    gene.pseudo = any(kind.endswith("pseudogene") for kind in kinds)
    return gene


def _attributes(text: str) -> dict[str, str]:
    if re.match(r"\s*[^\s;=]+=", text):
        pairs = (pair.partition("=") for pair in text.split(";"))
        return {key.strip(): unquote(value.strip()) for key, _, value in pairs}
    return {key: quoted or bare for key, quoted, bare in _GTF_ATTRIBUTE.findall(text)}
