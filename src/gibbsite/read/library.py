"""Whatever a caller gives as motifs, as a checked list."""

import os
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from gibbsite.errors import InputError
from gibbsite.limits import MAX_LIBRARY, MAX_WIDTH
from gibbsite.motif import Motif
from gibbsite.read.jaspar import jaspar
from gibbsite.read.motifs import read_motifs
from gibbsite.read.text import file_and_ids

MotifSource = str | os.PathLike | Motif | Iterable[Motif] | Any
_NAME = re.compile(r"jaspar(:.*)?|\w[\w:,-]*(\.\d+)?", re.IGNORECASE)


def motifs_from(source: MotifSource) -> list[Motif]:
    """A file, "FILE:ID,ID", `Motif`s, a `FindResult`, or such as "jaspar:fungi" and "MA0139.2"."""
    if isinstance(source, str) and (picked := file_and_ids(source)):
        motifs = _picked(*picked)
    elif isinstance(source, str) and not os.path.exists(source) and _NAME.fullmatch(source):
        motifs = jaspar(re.sub(r"^jaspar(:|$)", "", source, flags=re.IGNORECASE))
    elif isinstance(source, str | os.PathLike):
        motifs = read_motifs(source)
    else:
        motifs = [source] if isinstance(source, Motif) else list(getattr(source, "motifs", source))
    if not 1 <= len(motifs) <= MAX_LIBRARY:
        raise InputError(f"expected from 1 to {MAX_LIBRARY:,} motifs, not {len(motifs):,}")
    for motif in motifs:
        if motif.width > MAX_WIDTH:
            raise InputError(f"motif {motif.id!r} is {motif.width} wide; the limit is {MAX_WIDTH}")
        if motif.alphabet.size != motifs[0].alphabet.size:
            raise InputError("the motifs mix nucleotides and protein")
    if not isinstance(source, str | os.PathLike):
        _check_matrices(motifs)
    return motifs


def _picked(path: str, ids: list[str]) -> list[Motif]:
    motifs = read_motifs(path)
    if missing := set(ids) - {word for motif in motifs for word in (motif.id, motif.name)}:
        raise InputError(f"{path}: has no motif {min(missing)!r}; its first is {motifs[0].id!r}")
    return [motif for motif in motifs if motif.id in ids or motif.name in ids]


def _check_matrices(motifs: list[Motif]) -> None:
    size = motifs[0].alphabet.size
    if all(np.shape(motif.probabilities)[1:] == (size,) and motif.width for motif in motifs):
        rows = np.concatenate([motif.probabilities for motif in motifs])
        if rows.min() >= 0 and abs(rows.sum(axis=1) - 1).max() < 0.05:
            return
    raise InputError("each motif needs a row of probabilities, summing to 1, for each column")
