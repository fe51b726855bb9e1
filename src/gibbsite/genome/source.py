"""The ways to name the input of `find`, `scan` and `enrich`: sequences, or parts of a genome."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from gibbsite.errors import OptionError
from gibbsite.genome.gene_list import GeneList
from gibbsite.genome.peaks import peaks
from gibbsite.genome.promoters import Path, Promoters
from gibbsite.genome.records import NamedRecords
from gibbsite.read.genome import Genome
from gibbsite.sequences import Sequences


@dataclass(frozen=True)
class GenomeOptions:
    """See `promoters` and `peaks`."""

    genome: Path | None = None
    annotation: Path | None = None
    genes: GeneList | None = None
    regions: Path | None = None
    upstream: int | None = None
    downstream: int = 0
    clip: bool | None = None
    flank: int | None = None
    transcripts: bool = False

    @classmethod
    def take_from(cls, options: dict[str, Any]) -> "GenomeOptions":
        """Removes its own keys from `options`."""
        return cls(**{f.name: options.pop(f.name) for f in fields(cls) if f.name in options})

    def __post_init__(self) -> None:
        needs = dict.fromkeys(("upstream", "downstream", "clip", "transcripts"), "annotation")
        needs |= {"annotation": "genome", "regions": "genome", "flank": "genome"}
        for name, needed in needs.items():
            given = getattr(self, name) != getattr(GenomeOptions, name)
            if given and getattr(self, needed) is None:
                raise OptionError(f"{name} needs {needed}")
        if self.genes is not None and self.genome is not None and self.annotation is None:
            raise OptionError("with a genome, genes needs annotation")
        if self.annotation is not None and (self.regions is not None or self.flank is not None):
            raise OptionError("annotation goes with neither regions nor flank")
        for name in ("genome", "annotation", "regions"):
            if not isinstance(getattr(self, name), Path | None):
                raise OptionError(f"{name} must be the path of a file")

    @cached_property
    def promoters(self) -> Promoters:
        if self.genome is None or self.annotation is None:
            raise OptionError("promoters need genome and annotation")
        reach = self.upstream, self.downstream, self.clip
        return Promoters(self.genome, self.annotation, *reach, self.transcripts)

    def resolve(
        self,
        sequences: Any,
        mask_lowercase: bool,
        alphabet: str | None = None,
        with_all: bool = False,
    ) -> tuple[Any, Sequences | None]:
        """The sequences to work on and, for a gene list if asked, those of all genes."""
        if (self.genome is None) == (sequences is None):
            raise OptionError(
                "give either sequences or genome; with a genome, peaks go in regions and a gene "
                "list in genes"
            )
        if self.genome is None and self.genes is not None:
            return NamedRecords(sequences, alphabet, mask_lowercase).split(self.genes, with_all)
        if self.genome is None:
            return sequences, None
        if self.regions is not None:
            return peaks(self.genome, self.regions, self.flank), None
        if self.flank is not None:
            raise OptionError("flank needs regions")
        if self.annotation is None:
            return Genome(self.genome), None
        if self.genes is None:
            return self.promoters.all(), None
        if with_all:
            return self.promoters.split(self.genes, mask_lowercase)
        return self.promoters.only(self.genes), None
