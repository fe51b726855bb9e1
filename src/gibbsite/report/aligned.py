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
    from gibbsite.pairwise.result import AlignResult

_LINE = 60


def write_aligned(result: "AlignResult", folder: str | os.PathLike) -> None:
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
        "report.html": alignment_page(result, view),
    }
    summary = {
        "estimates": {name: estimate._asdict() for name, estimate in result.estimates.items()},
        "log10_odds": result.log10_odds,
        "caution": result.caution,
    }
    write_folder(folder, run_files("align", files, result.run | summary))


def readable(result: "AlignResult") -> Iterator[str]:
    """Blocks of both rows, with identities between and confidence below, in tenths."""
    rows, labels = result.alignment, [name[:20] for name in result.names]
    same = "".join("|" if x == y else " " for x, y in zip(*rows, strict=True))
    sure = "".join("0123456789*"[tenth] for tenth in np.rint(10 * result.confidence).astype(int))
    pad, seen = max(map(len, [*labels, "confidence"])), [0, 0]
    for first in range(0, len(same), _LINE):
        lines = []
        for side in (0, 1):
            text = rows[side][first : first + _LINE]
            lines.append(f"{labels[side]:{pad}} {seen[side] + 1:>6} {text}")
            seen[side] += len(text) - text.count("-")
        yield f"{lines[0]}\n{'':{pad + 8}}{same[first : first + _LINE]}\n{lines[1]}"
        yield f"{'confidence':{pad + 8}}{sure[first : first + _LINE]}\n"
