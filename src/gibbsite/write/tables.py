"""TSV, BED and GFF3."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import numpy as np

from gibbsite.table import Table
from gibbsite.write.rows import SEPARATOR, render

_FORMULA = re.compile(rf'{SEPARATOR}(?=[="@]|[+-](?!\d*\.?\d*({SEPARATOR}|$)))')
_DECIMALS = {
    "probability": 4,
    "score": 3,
    "expected": 1,
    "odds_ratio": 2,
    "similarity": 3,
}
_DECIMALS |= dict.fromkeys(("log10_p_value", "log10_p_sharing", "log10_p_spacing"), 2)


def tsv(table: Table) -> str:
    return b"".join(tsv_chunks(table)).decode()


def tsv_chunks(table: Table, header: bool = True) -> Iterator[Any]:
    if header:
        yield ("\t".join(table.columns) + "\n").encode()
    fields = (f"{{{name}:{_DECIMALS.get(name, '')}}}" for name in table.columns)
    yield from render("\t".join(fields), table, _as_cells)


def bed_chunks(table: Table, scores: np.ndarray) -> Iterator[Any]:
    """BED6. Scores are clipped to BED's range of 0 to 1000."""
    scored = Table(table.stored | {"bed": np.clip(np.rint(scores), 0, 1000).astype(np.int64)})
    return render("{sequence}\t{start}\t{end}\t{motif}\t{bed}\t{strand}", scored, _as_cells)


def gff_chunks(hits: Table, kind: str) -> Iterator[Any]:
    extras = hits.columns[hits.columns.index("p_value") :]
    template = f"{{sequence}}\tgibbsite\t{kind}\t{{first}}\t{{end}}\t{{score:3}}\t{{strand}}\t.\t"
    template += ";".join(["Name={motif}", *(f"{name}={{{name}}}" for name in extras)])
    one_based = Table(hits.stored | {"first": hits["start"] + 1})
    return render(template, one_based, lambda names: quote(names, f":^*$@!+?|{SEPARATOR}"))


def _as_cells(names: str) -> str:
    """A leading apostrophe keeps a spreadsheet from taking a name for a formula or a quotation."""
    names = names.replace("\t", " ").replace("\n", " ").replace("\r", " ")
    return _FORMULA.sub(f"{SEPARATOR}'", names)
