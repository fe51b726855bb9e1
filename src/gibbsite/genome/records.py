"""Gene lists without a genome: they pick records from the promoters of all genes."""

from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from gibbsite.genome.gene_list import GeneIndex, GeneList, Names, check_control_is_left
from gibbsite.read.sequences import describe, read_sequences
from gibbsite.sequences import Sequences


def _parts(name: str) -> list[str]:
    """As BioMart and bedtools join them."""
    return [
        name,
        *name.split("|"),
        name.partition("::")[0],
        name.removesuffix("(+)").removesuffix("(-)"),
    ]


def _symbol(description: str) -> str:
    return description.split(maxsplit=1)[0] if description.strip() else ""


def symbols_of(records: Sequences) -> set[str]:
    """The words that could be their genes' symbols, in lower case."""
    return set(map(str.casefold, chain(records.names, map(_symbol, records.descriptions))))


class NamedRecords:
    """A record goes by its name, and by its header's second word, which is often a symbol."""

    def __init__(self, source: Any, alphabet: str | None, mask_lowercase: bool) -> None:
        self.all = read_sequences(source, alphabet, mask_lowercase)
        names, notes = self.all.names, self.all.descriptions or [""] * len(self.all)
        known = set(names)
        rows = []
        for name, note in zip(names, notes, strict=True):
            stem, _, number = name.rpartition("_")  # a repeated name was given a number
            gene = stem if stem in known and number.isdigit() else name
            rows.append(Names(gene, _symbol(note), partial(_parts, name)))
        self.index = GeneIndex(rows, describe(source))

    def split(self, genes: GeneList, with_all: bool = True) -> tuple[Sequences, Sequences | None]:
        """The listed genes' records and, if asked, all of them."""
        rows = self.index.rows_named(genes)
        if with_all:
            check_control_is_left(len(rows), len(self.all) - len(rows))
        return self.all.select(np.array(rows)), self.all if with_all else None
