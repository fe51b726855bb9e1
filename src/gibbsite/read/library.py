"""Whatever a caller gives as motifs, as a checked list."""

import logging
import os
import re
import statistics
from collections.abc import Iterable
from typing import Any

import numpy as np

from gibbsite.errors import InputError, some
from gibbsite.limits import MAX_LIBRARY, MAX_WIDTH
from gibbsite.motif import Motif
from gibbsite.read.jaspar import jaspar
from gibbsite.read.motifs import read_motifs
from gibbsite.read.motifs.matrix import Line, Unusable, motif_of
from gibbsite.read.motifs.sites import WORD, motif_of_words
from gibbsite.read.text import file_and_ids

log = logging.getLogger(__name__)

MotifSource = str | os.PathLike | Motif | Iterable[Motif] | Any
_NAME = re.compile(r"jaspar(:.*)?|\w[\w:,-]*(\.\d+)?", re.IGNORECASE)


def motifs_from(source: MotifSource, widest: float = MAX_WIDTH) -> list[Motif]:
    """A file, "FILE:ID,ID", `Motif`s, a `FindResult`, "jaspar:fungi", "MA0139.2" or "TGASTCA"."""
    if isinstance(source, str) and (picked := file_and_ids(source)):
        motifs = _picked(*picked)
    elif isinstance(source, str) and not os.path.exists(source) and _NAME.fullmatch(source):
        motifs = _named(source)
    elif isinstance(source, str | os.PathLike):
        motifs = read_motifs(source)
    else:
        single = isinstance(source, Motif) or hasattr(source, "pwm")
        given: Any = [source] if single else getattr(source, "motifs", source)
        motifs = [
            m if isinstance(m, Motif) else _from_biopython(m, n) for n, m in enumerate(given, 1)
        ]
    if not 1 <= len(motifs) <= MAX_LIBRARY:
        raise InputError(f"expected from 1 to {MAX_LIBRARY:,} motifs, not {len(motifs):,}")
    size = statistics.mode(motif.alphabet.size for motif in motifs)
    if strays := [motif.id for motif in motifs if motif.alphabet.size != size]:
        log.warning(f"Skipped {some(strays)}: the other motifs are of another alphabet.")
    motifs = [motif for motif in motifs if motif.alphabet.size == size]
    wide = [motif for motif in motifs if motif.width > widest]
    if len(wide) == len(motifs):
        raise InputError(f"motif {wide[0].id!r} is {wide[0].width} wide; the limit is {widest}")
    if wide:
        log.warning(f"Skipped {some([motif.id for motif in wide])}: over {widest} wide.")
    if not isinstance(source, str | os.PathLike):
        _check_matrices(motifs)
    return [motif for motif in motifs if motif.width <= widest]


def _from_biopython(motif: Any, number: int) -> Motif:
    if not hasattr(motif, "pwm"):
        raise InputError(
            f"expected a motif of gibbsite's or Biopython's, not {type(motif).__name__}"
        )
    names = [getattr(motif, "matrix_id", None) or motif.name or f"motif_{number}", motif.name or ""]
    rows = np.array([motif.counts[letter] for letter in motif.alphabet], float).T
    made = motif_of(Line(0, ""), names, "".join(motif.alphabet), rows)
    if isinstance(made, Unusable):
        raise InputError(f"motif {names[0]!r} is unusable: {made.cause}")
    return made


def _named(source: str) -> list[Motif]:
    """A factor's name comes before a word of the same letters."""
    try:
        return jaspar(re.sub(r"^jaspar(:|$)", "", source, flags=re.IGNORECASE))
    except InputError:
        if not all(map(WORD.fullmatch, source.split(","))):
            raise
    log.info(f"Took {source} as IUPAC codes: it is no file, and no JASPAR name.")
    return [motif_of_words(word, [word]) for word in dict.fromkeys(source.upper().split(","))]


def _picked(path: str, listed: str) -> list[Motif]:
    """An ID may itself hold commas, so the longest that the file has is taken."""
    motifs, ids = read_motifs(path), set()
    known = {word for motif in motifs for word in (motif.id, motif.name) if word}
    parts = "_".join(listed.split()).split(",")
    while parts:
        size = next((n for n in range(len(parts), 0, -1) if ",".join(parts[:n]) in known), 0)
        if not size:
            raise InputError(f"{path}: has no motif {parts[0]!r}; its first is {motifs[0].id!r}")
        ids.add(",".join(parts[:size]))
        del parts[:size]
    return [motif for motif in motifs if motif.id in ids or motif.name in ids]


def _check_matrices(motifs: list[Motif]) -> None:
    size = motifs[0].alphabet.size
    if all(np.shape(motif.probabilities)[1:] == (size,) and motif.width for motif in motifs):
        rows = np.concatenate([motif.probabilities for motif in motifs])
        if rows.min() >= 0 and abs(rows.sum(axis=1) - 1).max() < 0.05:
            return
    raise InputError("each motif needs a row of probabilities, summing to 1, for each column")
