"""Promoters from an annotation."""

import bisect
import logging
import os
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from gibbsite.errors import OptionError, check_range
from gibbsite.genome.cutting import cut_out, report_losses
from gibbsite.genome.gene_list import GeneIndex, GeneList, Names, check_control_is_left
from gibbsite.genome.regions import Region, Regions
from gibbsite.limits import MAX_REACH
from gibbsite.read.annotation import Gene, read_genes
from gibbsite.read.sequences import read_sequences
from gibbsite.read.text import label
from gibbsite.sequences import Sequences

log = logging.getLogger(__name__)

UPSTREAM = 800

Path = str | os.PathLike


def promoters(
    genome: Path,
    annotation: Path,
    genes: GeneList | None = None,
    *,
    upstream: int | None = None,
    downstream: int = 0,
    clip: bool | None = None,
) -> Regions:
    """The promoters of all genes or of these, each in its gene's direction.

    Args:
        genome: A FASTA file.
        annotation: A GFF3, GTF or BED file.
        genes: Names, or a file of them.
        upstream: Bases before each gene's start. By default, up to 800.
        downstream: Bases from its start on.
        clip: Whether to stop at the neighbouring gene. By default, only without `upstream`.
    """
    every = Promoters(genome, annotation, upstream, downstream, clip)
    return every.all() if genes is None else every.only(genes)


@dataclass(frozen=True)
class Promoters:
    """Reads each file once, however many gene lists it serves."""

    genome: Path
    annotation: Path
    upstream: int | None = None
    downstream: int = 0
    clip: bool | None = None
    _encoded: dict[bool, Sequences] = field(default_factory=dict, init=False)  # by masking

    def __post_init__(self) -> None:
        check_range("upstream", self.upstream or 0, 0, MAX_REACH)
        check_range("downstream", self.downstream, 0, MAX_REACH)
        if self.upstream == self.downstream == 0:
            raise OptionError("upstream and downstream cannot both be 0")

    def all(self) -> Regions:
        """Pseudogenes aside."""
        return report_losses(self._real, self._cut, "gene")

    def only(self, genes: GeneList) -> Regions:
        listed = self._listed(genes)
        return report_losses(listed, cut_out(self.genome, listed, label(self.annotation)), "gene")

    def split(self, genes: GeneList, mask_lowercase: bool) -> tuple[Regions, Sequences]:
        """The listed genes' promoters, and those of all genes."""
        listed = self._listed(genes)
        chosen, names = report_losses(listed, self._cut, "gene"), {plan.name for plan in listed}
        if mask_lowercase not in self._encoded:
            cuts = (self._cut.get(plan.name) for plan in self._real)
            every = Regions([cut for cut in cuts if cut and cut.letters] or chosen.rows, "gene")
            self._encoded[mask_lowercase] = read_sequences(
                dict(every.items()), None, mask_lowercase
            )
        encoded = self._encoded[mask_lowercase]
        check_control_is_left(len(listed), sum(name not in names for name in encoded.names))
        return chosen, encoded

    def _listed(self, genes: GeneList) -> list[Region]:
        return [self._planned[row] for row in self._index.rows_named(genes)]

    @cached_property
    def symbols(self) -> frozenset[str]:
        return frozenset((gene.symbol or gene.id).casefold() for gene in self._genes)

    @cached_property
    def _genes(self) -> list[Gene]:
        return read_genes(self.annotation)

    @cached_property
    def _index(self) -> GeneIndex:
        return GeneIndex(Names(gene.id, gene.symbol, gene.other_names) for gene in self._genes)

    @cached_property
    def _cut(self) -> dict[str, Region]:
        return cut_out(self.genome, self._planned, label(self.annotation))

    @cached_property
    def _real(self) -> list[Region]:
        return [
            plan for plan, gene in zip(self._planned, self._genes, strict=True) if not gene.pseudo
        ]

    @cached_property
    def _planned(self) -> list[Region]:
        upstream = UPSTREAM if self.upstream is None else self.upstream
        starts, ends = defaultdict(list), defaultdict(list)
        if self.clip or (self.clip is None and self.upstream is None):
            for gene in self._genes:
                starts[gene.contig].append(gene.start)
                ends[gene.contig].append(gene.end)
        for edges in (*starts.values(), *ends.values()):
            edges.sort()
        planned = []
        # A gene that overlaps this one's start has no edge upstream of it, and so does not clip.
        for gene in self._genes:
            if gene.strand == "+":
                at = bisect.bisect_right(ends[gene.contig], gene.start)
                start = max([gene.start - upstream, *ends[gene.contig][max(at - 1, 0) : at]])
                span = start, gene.start + self.downstream, False, gene.start
            else:
                at = bisect.bisect_left(starts[gene.contig], gene.end)
                end = min([gene.end + upstream, *starts[gene.contig][at : at + 1]])
                span = gene.end - self.downstream, end, True, gene.end - 1
            planned.append(Region(gene.id, gene.contig, *span, gene.symbol))
        return planned
