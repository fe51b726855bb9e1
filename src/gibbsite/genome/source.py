"""The ways to name the input of `find`, `scan` and `enrich`: sequences, or parts of a genome."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from gibbsite.errors import OptionError
from gibbsite.genome.gene_list import GeneList
from gibbsite.genome.peaks import peaks
from gibbsite.genome.promoters import Path, Promoters
from gibbsite.read.genome import Genome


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

    @classmethod
    def take_from(cls, options: dict[str, Any]) -> "GenomeOptions":
        """Removes its own keys from `options`."""
        return cls(**{f.name: options.pop(f.name) for f in fields(cls) if f.name in options})

    def __post_init__(self) -> None:
        needs = dict.fromkeys(("genes", "upstream", "downstream", "clip"), "annotation")
        needs |= {"annotation": "genome", "regions": "genome", "flank": "genome"}
        for name, needed in needs.items():
            given = getattr(self, name) is not None and (name != "downstream" or self.downstream)
            if given and getattr(self, needed) is None:
                raise OptionError(f"{name} needs {needed}")
        if self.annotation is not None and (self.regions is not None or self.flank is not None):
            raise OptionError("annotation goes with neither regions nor flank")
        for name in ("genome", "annotation", "regions"):
            if not isinstance(getattr(self, name), Path | None):
                raise OptionError(f"{name} must be the path of a file")

    @cached_property
    def promoters(self) -> Promoters:
        if self.genome is None or self.annotation is None:
            raise OptionError("promoters need genome and annotation")
        return Promoters(self.genome, self.annotation, self.upstream, self.downstream, self.clip)

    def resolve(self, sequences: Any) -> Any:
        """The sequences to work on."""
        if self.genome is None and sequences is not None:
            return sequences
        if self.genome is None or sequences is not None:
            raise OptionError(
                "give either sequences or genome; with a genome, peaks go in regions and a gene "
                "list in genes"
            )
        if self.regions is not None:
            return peaks(self.genome, self.regions, self.flank)
        if self.flank is not None:
            raise OptionError("flank needs regions")
        if self.annotation is None:
            return Genome(self.genome)
        return self.promoters.all() if self.genes is None else self.promoters.only(self.genes)

    def resolve_with_control(self, sequences: Any, mask_lowercase: bool) -> tuple[Any, Any]:
        """The same and, for a gene list, the other genes' promoters."""
        if self.genes is None or sequences is not None:
            return self.resolve(sequences), None
        return self.promoters.split(self.genes, mask_lowercase)
