"""GFF3 and GTF.

Millions of rows describe exons and the like. Those are parsed only where their owner has no row.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import unquote

from gibbsite.errors import InputError
from gibbsite.read.annotation.features import GENE, TRANSCRIPT, Annotation, Feature
from gibbsite.read.regions.sheet import span

log = logging.getLogger(__name__)

LIKE_GFF = (
    r"^##gff|^[^\t\n#][^\t\n]*\t[^\t\n]*\t[^\t\n]*[A-Za-z][^\t\n]*\t\d+\t\d+\t[^\t\n]*\t[-+.?]\t"
)
_PARTS = r"(?:exon|CDS|\w*UTR|\w+_utr|\w+_codon)\t"
_WHOLE_ROW = re.compile(rf"\n(?![^\t\n]*\t[^\t\n]*\t{_PARTS})[^\n]+")
_PART_ROW = re.compile(rf"\n[^\t\n#][^\t\n]*\t[^\t\n]*\t{_PARTS}[^\n]*")
_LONE_CDS = re.compile(r"\tCDS\t(?![^\n]*?(?:Parent=|gene_id ))")
_PRODUCTS = [re.compile(rf'{key}_id[= "]+[^;"\n]+[;"\n]') for key in ("transcript", "protein")]
_GTF = {key: re.compile(rf'{key}_id +"?([^";\n]*)') for key in ("gene", "transcript")}
_PARENT = re.compile(r"Parent=([^;\n]*)")
_DERIVED = re.compile(r"Derives_from=([^;,]*)")
_OWN_NAMES = [
    re.compile(rf"(?:^|;)\s*{key}=([^;]+)")
    for key in ("ID", "gene_id", "Name", "gene", "locus_tag")
]


def gff_features(blocks: Iterable[str], source: str, transcripts: bool) -> Annotation:
    reader = _Reader(source, transcripts)
    for block in blocks:
        block, *sequences = re.split(r"\n(?:##FASTA|>)", "\n" + block, maxsplit=1)
        reader.read(block + "\n")
        if sequences:
            break
    if reader.nameless:
        log.info(f"Skipped {reader.nameless:,} rows whose gene_id is empty.")
    rowless = [part for part in reader.spanned.values() if part.id not in reader.with_rows]
    return Annotation(reader.features + rowless, reader.notes, reader.circular)


class _Reader:
    def __init__(self, source: str, transcripts: bool) -> None:
        self._source, self._transcripts, self.nameless = source, transcripts, 0
        self.features: list[Feature] = []
        self.with_rows: set[str] = set()
        self.spanned: dict[tuple[str, ...], Feature] = {}  # transcripts, from their parts
        self.notes: dict[str, list[str]] = defaultdict(list)
        self.circular: dict[str, int] = {}
        self._products: set[str] = set()

    def read(self, block: str) -> None:
        for line in _WHOLE_ROW.findall(block):
            self._read_whole(line[1:])
        owner = (
            _PARENT if "Parent=" in block else _GTF["transcript" if self._transcripts else "gene"]
        )
        owners = {name for names in set(owner.findall(block)) for name in unquote(names).split(",")}
        if owners - self.with_rows or not owners or _LONE_CDS.search(block):
            for line in _PART_ROW.findall(block):
                self._read_part(self._fields(line[1:]))
        self._fields(block[block.rfind("\n", 0, -2) :].strip("\n"))  # a file cut short ends badly
        for pattern in _PRODUCTS:
            self._note_products(block, pattern)

    def _note_products(self, block: str, pattern: re.Pattern) -> None:
        """Keep the attributes of the first row that names each, since a list may go by it."""
        at, owner = 0, _GTF["transcript" if self._transcripts else "gene"]
        for naming in dict.fromkeys(pattern.findall(block)):
            if naming not in self._products:
                self._products.add(naming)
                at = block.find(naming, at)
                text = block[block.rfind("\t", 0, at) + 1 : block.find("\n", at)]
                if named := _PARENT.search(text) or owner.search(text):
                    self.notes[unquote(named[1])].append(text)

    def _read_whole(self, line: str) -> None:
        if not (fields := self._fields(line)):
            return
        kind, text = fields[2], fields[8].strip()
        if "is_circular=true" in text.lower():
            self.circular[unquote(fields[0].strip())] = self._feature(fields, "").end
        gene, transcript = _GTF["gene"].search(text), _GTF["transcript"].search(text)
        if kind == "pseudogene" and ("Parent=" in text or (transcript and transcript[1])):
            kind = fields[2] = "pseudogenic_transcript"  # as FlyBase calls those
        if GENE.fullmatch(kind):
            bare = text if re.fullmatch(r"[^\s=;]{2,}", text) else ""  # as AUGUSTUS writes
            feature = self._feature(fields, gene[1] if gene else _own_name(text) or bare)
        elif gene and gene[1]:
            if not TRANSCRIPT.fullmatch(kind):
                return
            feature = self._feature(fields, (transcript and transcript[1]) or gene[1], gene[1])
        elif TRANSCRIPT.fullmatch(kind) and "=" in text:
            parent = _PARENT.search(text)
            feature = self._feature(
                fields, _own_name(text), unquote(parent[1].split(",")[0]) if parent else ""
            )
        else:
            if named := _own_name(text):  # its parts are no gene's
                self.with_rows.add(named)
            if source := _DERIVED.search(text):  # a protein
                self.notes[unquote(source[1])].append(text)
            return
        self.features.append(feature)
        self.with_rows.add(feature.id)

    def _read_part(self, fields: list[str]) -> None:
        text = fields[8]
        if gene := _GTF["gene"].search(text):
            transcript = _GTF["transcript"].search(text)
            owners, parent = [(transcript and transcript[1]) or gene[1]] * bool(gene[1]), gene[1]
            self.nameless += not owners
        elif named := _PARENT.search(text):
            owners, parent = list(map(unquote, named[1].split(","))), ""
        elif own := _own_name(text):
            owners, parent = [own] * (fields[2] == "CDS"), ""
        else:
            line = "\t".join(fields)[:120]
            raise InputError(f"{self._source}: expected a gene_id, an ID or a Parent in {line!r}")
        for owner in (owner for owner in owners if owner and owner not in self.with_rows):
            part = self._feature(fields, owner, parent)
            self.spanned.setdefault((owner, parent, part.contig, part.strand), part).grow(part)

    def _feature(self, fields: list[str], name: str, parent: str = "") -> Feature:
        contig = unquote(fields[0].strip())
        start, end = span(fields[3], fields[4], 1, self._source, fields)
        name = name or f"{contig}:{start}-{end}"
        return Feature(fields[2], name, contig, start, end, fields[6], parent, [fields[8]])

    def _fields(self, line: str) -> list[str]:
        if line.startswith(("#", "track", "browser")) or not line.strip():
            return []
        if len(fields := line.split("\t")) < 9:
            raise InputError(f"{self._source}: expected 9 tab-separated columns in {line[:80]!r}")
        return fields


def _own_name(attributes: str) -> str:
    found = next(filter(None, (pattern.search(attributes) for pattern in _OWN_NAMES)), None)
    return unquote(found[1].strip()) if found else ""
