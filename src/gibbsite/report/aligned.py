"""The output folder of `align`."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from gibbsite.report.pages import alignment_page
from gibbsite.write.fasta import fasta
from gibbsite.write.folder import run_files, write_folder
from gibbsite.write.tables import tsv

if TYPE_CHECKING:
    from gibbsite.pairwise.result import AlignedPair

_LINE, _BLOCK = 60, 10  # columns, in the text and in the page
_SURE, _SHORTEST_DOUBT = 0.8, 3


def write_aligned(result: "AlignedPair", folder: str | os.PathLike) -> None:
    samples = (
        (f"{name} draw={draw}", row)
        for draw, rows in enumerate(result.samples, 1)
        for name, row in zip(result.names, rows, strict=True)
    )
    view = "\n".join(readable(result))
    files = {
        "alignment.fa": "".join(fasta(zip(result.names, result.alignment, strict=True))),
        "alignment.txt": view,
        "samples.fa": "".join(fasta(samples)),
        "pairs.tsv": tsv(result.pairs),
        "report.html": alignment_page(result, list(_blocks(result, _BLOCK)), list(unsure(result))),
    }
    summary = {
        "estimates": {name: estimate._asdict() for name, estimate in result.estimates.items()},
        "log10_odds": result.log10_odds,
        "caution": result.caution,
    }
    write_folder(folder, run_files("align", files, result.run | summary))


def readable(result: "AlignedPair") -> Iterator[str]:
    """Blocks of both rows, with identities between and confidence below, in tenths."""
    labels = [name[:20] for name in result.names]
    pad = max(map(len, [*labels, "confidence"]))
    for first_a, a, same, b, first_b, sure in _blocks(result, _LINE):
        yield f"{labels[0]:{pad}} {first_a:>6} {a}\n{'':{pad + 8}}{same}"
        yield f"{labels[1]:{pad}} {first_b:>6} {b}\n{'confidence':{pad + 8}}{sure}\n"


def _blocks(result: "AlignedPair", size: int) -> Iterator[list[str]]:
    """A's position and letters, the identities, B's letters and position, and the confidence."""
    rows, seen = result.alignment, [1, 1]
    same = "".join("|" if x == y else " " for x, y in zip(*rows, strict=True))
    sure = "".join("0123456789*"[tenth] for tenth in np.rint(10 * result.confidence).astype(int))
    for part in (slice(first, first + size) for first in range(0, len(same), size)):
        a, b = rows[0][part], rows[1][part]
        yield [str(seen[0]), a, same[part], b, str(seen[1]), sure[part]]
        seen = [seen[0] + len(a.replace("-", "")), seen[1] + len(b.replace("-", ""))]


def unsure(result: "AlignedPair") -> Iterator[str]:
    """Each run of columns that are unsure, by its letters, from 1."""
    edges = np.flatnonzero(np.diff(result.confidence < _SURE, prepend=False, append=False))
    for first, end in edges.reshape(-1, 2).tolist():
        parts = []
        for name, row in zip(result.names, result.alignment, strict=True):
            before, last = (len(row[:at].replace("-", "")) for at in (first, end))
            parts.append(
                f"{name} {before + 1}\u2013{last}" if last > before else f"a gap in {name}"
            )
        if end - first >= _SHORTEST_DOUBT:
            yield " with ".join(parts)
