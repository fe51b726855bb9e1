"""Which genes a list names."""

import csv
import logging
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from gibbsite.errors import InputError, some
from gibbsite.read.text import label, read_text

log = logging.getLogger(__name__)

GeneList = str | os.PathLike | Iterable[str]
_HEADER = re.compile(r"(.*[ _.])?(genes?|ids?|names?|symbols?|orfs?|locus|tag|x)|gene.*", re.I)
_VERSIONED = re.compile(r"^(ENS\w+|[A-Z]{2}_\d+)\.\d+$")
_ADJUSTED = (
    r"padj|p[._]adj(ust(ed)?)?|adj[._ ]?p([._ ]?val(ue)?)?|p_val_adj|pvals_adj|fdr|q[-._]?val(ue)?"
)
_P_VALUES = [  # perhaps with the name of a contrast
    re.compile(rf"(?!.*log)(.*[ _.])?({kind})([ _.].*)?", re.I)
    for kind in (_ADJUSTED, r"p[-._ ]?val(ue)?s?")
]
_DESEQ2 = ["gene", "baseMean", "log2FoldChange", "lfcSE", "stat", "pvalue", "padj"]
_NO_HIT = 0.25  # no list of hits is cut at a higher p-value
_PROBED_LINES = 200
_COMMENT = re.compile(r"(^[ \t]*#| #(?= )).*", re.MULTILINE)
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(e[-+]?\d+)?|NA", re.I)


class Names(NamedTuple):
    id: str
    symbol: str
    others: Callable[[], Iterable[str]]


_KINDS_OF_NAME: list[Callable[[Names], Iterable[str]]] = [
    lambda gene: [gene.id],
    lambda gene: [gene.symbol],
    lambda gene: set(gene.others()),
]


def check_control_is_left(listed: int, others: int) -> None:
    if listed > others:
        log.warning(
            f"The list has {listed:,} genes, which leaves only {others:,} as the "
            "control. From a table of all genes, first keep the rows of interest."
        )


def _refuse_all_genes(header: list[str], columns: list[tuple[str, ...]], source: str) -> None:
    """A whole table of differential expression is no list of genes."""
    if not header and len(columns) == len(_DESEQ2):  # as Galaxy saves it
        numeric = all(_NUMBER.fullmatch(cell) for column in columns[1:] for cell in column)
        header = _DESEQ2 * numeric
    titled = list(zip(header, columns, strict=False))
    for kind in _P_VALUES:
        if tests := [(_misses(cells), title) for title, cells in titled if kind.fullmatch(title)]:
            misses, title = min(tests)
            if not misses:
                return
            raise InputError(
                f"{source}: {misses:,} of {len(columns[0]):,} rows have {title} over {_NO_HIT}, "
                "as in a table of all genes. "
                f"Keep the rows of interest, such as those with {title} < 0.05"
            )


def _misses(p_values: Iterable[str]) -> int:
    numbers = (re.fullmatch(r"\d*[.,]?\d+(e[-+]?\d+)?", cell, re.I) for cell in p_values)
    return sum(_NO_HIT < float(number[0].replace(",", ".")) <= 1 for number in numbers if number)


class GeneIndex:
    """Looks a name up as an ID, then as a symbol, then as any other name; by exact case first."""

    def __init__(self, genes: Iterable[Names], origin: str = "the annotation") -> None:
        self._genes, self._origin = list(genes), origin
        self._tiers: dict[int, dict[str, list[int]]] = {}

    def _tier(self, number: int) -> dict[str, list[int]]:
        """Made when first needed: most lists never get past the IDs."""
        if number not in self._tiers:
            rows = self._tiers[number] = defaultdict(list)
            if number < len(_KINDS_OF_NAME):
                for row, gene in enumerate(self._genes):
                    for name in filter(None, _KINDS_OF_NAME[number](gene)):
                        rows[name].append(row)
            else:
                for name, own in self._tier(number - len(_KINDS_OF_NAME)).items():
                    rows[name.casefold()] += own
        return self._tiers[number]

    def rows_named(self, genes: GeneList) -> list[int]:
        """The rows of the listed genes, in the list's order."""
        if isinstance(genes, str | os.PathLike):
            source, names = label(genes), self._names_in(read_text(genes), label(genes))
        else:
            source, names = "the gene list", list(map(str, genes))
        found = {name: self.look_up(name) for name in names}
        unknown = [name for name, rows in found.items() if not rows]
        if len(unknown) == len(found):
            known = some(list(self._tier(0))[:4])
            cause = f"none of {some(unknown)} is in {self._origin}" if names else "names no genes"
            raise InputError(f"{source}: {cause}; its genes have names like {known}")
        if unknown:
            count = f"{len(unknown):,} of {len(found):,}"
            log.warning(f"{source}: {count} names are not in {self._origin}: {some(unknown, 50)}.")
        if shared := [name for name, rows in found.items() if len(set(rows)) > 1]:
            log.info(f"Took every gene that bears the name {some(shared)}.")
        return list(dict.fromkeys(row for rows in found.values() for row in rows))

    def look_up(self, name: str) -> list[int]:
        unversioned = _VERSIONED.sub(r"\1", name)
        for spelling in dict.fromkeys(
            [name, unversioned, ":" * name.isdigit() + name]
        ):  # see `names_of`
            for tier in range(6):
                if found := self._tier(tier).get(spelling.casefold() if tier >= 3 else spelling):
                    return found
        return []

    def _names_in(self, text: str, source: str) -> list[str]:
        """From a list, with any number of names to a line, or from a table's column of genes."""
        text = _COMMENT.sub("", text)
        if "\n" not in text.strip() and not self.look_up(text.strip()):
            words = [word for word in re.split(r"[\s,;\"']+", text) if word]
            if not any(map(_NUMBER.fullmatch, words)) or all(map(str.isdigit, words)):
                return words[1:] if words and self._is_title(words[0]) else words
        header, rows = self._table(text)
        columns = list(zip_longest(*rows, fillvalue=""))
        _refuse_all_genes(header, columns, source)
        named = [{row for name in column for row in self.look_up(name)} for column in columns]
        if not any(named):
            return [name for row in rows for name in row[:1] if name]
        # Counts and ranks may happen to be Entrez IDs.
        worth = [len(n) / (1 + 2 * c[0].isdigit()) for n, c in zip(named, columns, strict=True)]
        best = worth.index(max(worth))
        # A column of symbols beside one of IDs names the same genes again.
        rivals = [
            place
            for place, column in enumerate(columns)
            if self._mostly_genes(column)
            and 2 * len(named[place] & named[best]) < len(named[place])
        ]
        if rivals and header:
            titles = [header[place - len(columns)] for place in sorted([best, *rivals])]
            raise InputError(f"{source}: the columns {some(titles)} name different genes; keep one")
        if rivals:
            log.info(f"{source}: took the names in {len(rivals) + 1} columns.")
        kept = sorted([best, *rivals])
        ragged = not header and len(set(map(len, rows))) > 1  # a list, with several on some lines
        names = []
        for row in rows:
            whole = ragged and self._all_genes(row)
            names += [cell for place, cell in enumerate(row) if cell and (whole or place in kept)]
        return names

    def _all_genes(self, row: list[str]) -> bool:
        return all(self.look_up(cell) and not _NUMBER.fullmatch(cell) for cell in row if cell)

    def _mostly_genes(self, column: Sequence[str]) -> bool:
        """One name over and over is a label, such as the factor that binds the genes."""
        names = [name for name in column if name]
        known = [name for name in names if self.look_up(name) and not _NUMBER.fullmatch(name)]
        return 2 * len(known) > len(names) and (len(names) == 1 or len(set(names)) > 1)

    def _table(self, text: str) -> tuple[list[str], list[list[str]]]:
        """The header, if there is one, and the rows. R leaves the first column without a title."""
        lines = [line for line in text.split("\n") if line.strip()]
        delimiter = max("\t;, ", key=lambda sign: self._fit(lines[:_PROBED_LINES], sign))
        first, *rest = rows = [self._cells(line, delimiter) for line in lines or [""]]
        width = max(map(len, rest), default=0)
        titled = width > 1 or len(first) > 1 or self._is_title(first[0])
        if not rest or not titled or any(self.look_up(c) or _NUMBER.fullmatch(c) for c in first):
            return [], rows
        return ([""] * width + first[:width])[-width:], rest

    def _is_title(self, word: str) -> bool:
        return bool(_HEADER.fullmatch(word)) and not self.look_up(word)

    def _fit(self, lines: list[str], delimiter: str) -> tuple[int, int]:
        """The lines in which this delimiter sets a gene apart, and those that it splits."""
        rows = [self._cells(line, delimiter) for line in lines]
        return sum(any(map(self.look_up, row)) for row in rows), sum(len(row) > 1 for row in rows)

    def _cells(self, line: str, delimiter: str) -> list[str]:
        if self.look_up(line.strip()) and "\t" not in line:  # such as yeast's ARG5,6
            return [line.strip()]
        text = line.strip() if delimiter == " " else line
        try:
            cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:  # an endless cell, which is no name
            cells = [text]
        return [cell.strip().strip("\"'").strip() for cell in cells or [""]]
