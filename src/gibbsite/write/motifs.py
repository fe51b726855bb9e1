"""Motif files."""

import logging
import math
import os
from collections.abc import Callable, Sequence

import numpy as np

from gibbsite.errors import InputError, some
from gibbsite.motif import Motif
from gibbsite.read.library import MotifSource, motifs_from
from gibbsite.read.motifs.meme import SPACER
from gibbsite.write.stream import check_inputs_survive, choose_format, write_stream

log = logging.getLogger(__name__)


def meme(motifs: Sequence[Motif], like: Motif | None = None) -> str:
    """MEME's minimal format. The field `E=` holds the p-value, or 0 if there is none.

    The alphabet and the background are those of `like`, or else of the first motif.
    """
    alphabet, background = (like or motifs[0]).alphabet, (like or motifs[0]).background
    if background is None:
        background = np.full(alphabet.size, 1 / alphabet.size)
    lines = ["MEME version 4", "", f"ALPHABET= {alphabet.letters}", ""]
    if alphabet.is_nucleic:
        one = not any(motif.two_sided for motif in ([like] if like else motifs))
        lines += ["strands: +" if one else "strands: + -", ""]
    shares = (f"{letter} {f:.6f}" for letter, f in zip(alphabet.letters, background, strict=True))
    lines += ["Background letter frequencies", " ".join(shares), ""]
    for motif in motifs:
        sites = max(round(20 if motif.site_count is None else motif.site_count), 1)
        lines += [
            f"MOTIF {motif.id} {motif.name or motif.consensus}",
            f"letter-probability matrix: alength= {alphabet.size} w= {motif.width} "
            f"nsites= {sites} E= {0 if motif.log10_p is None else power_of_ten(motif.log10_p)}",
            *(" " + " ".join(f"{p:.6f}" for p in column) for column in motif.probabilities),
            "",
        ]
        if spacer := motif.spacer:
            gaps = " ".join(f"{gap}:{share:.6f}" for gap, share in spacer.shares.items())
            lines += [f"{SPACER}{spacer.column}, lengths {gaps}", ""]
    return "\n".join(lines) + "\n"


def power_of_ten(exponent: float) -> str:
    """Such as 3.2e-1262, which no float can hold."""
    whole = int(np.floor(exponent))
    mantissa, carry = f"{10 ** (exponent - whole):.1e}".split("e")
    return f"{mantissa}e{whole + int(carry):+03d}"


def jaspar(motifs: Sequence[Motif]) -> str:
    lines = []
    for motif in motifs:
        lines.append(f">{motif.id}\t{motif.name or motif.consensus}")
        for letter, row in zip(motif.alphabet.letters, _counts(motif).T, strict=True):
            lines.append(f"{letter}  [ {' '.join(f'{count:9.4f}' for count in row)} ]")
    return "\n".join(lines) + "\n"


def transfac(motifs: Sequence[Motif]) -> str:
    lines = []
    for motif in motifs:
        lines += [f"AC  {motif.id}", "XX", f"ID  {motif.name or motif.id}", "XX"]
        lines.append("P0  " + " ".join(f"{letter:>10}" for letter in motif.alphabet.letters))
        rows = zip(_counts(motif), motif.consensus, strict=True)
        for number, (row, symbol) in enumerate(rows, 1):
            lines.append(f"{number:02}  {' '.join(f'{count:10.4f}' for count in row)}  {symbol}")
        lines += ["XX", "//"]
    return "\n".join(lines) + "\n"


def homer(motifs: Sequence[Motif]) -> str:
    """Where none is known, the threshold is a standard deviation below its own sites' mean."""
    if not motifs[0].alphabet.is_nucleic:
        raise InputError("HOMER's format cannot hold protein motifs")
    lines = []
    for motif in motifs:
        chances = motif.probabilities
        scores = np.log(4 * np.maximum(chances, 0.001))
        means = (chances * scores).sum(axis=1, keepdims=True)
        threshold = means.sum() - np.sqrt((chances * (scores - means) ** 2).sum()) - 0.01
        threshold = threshold if motif.homer_threshold is None else motif.homer_threshold
        log_p = "" if motif.log10_p is None else f"\t{motif.log10_p * math.log(10):.6f}"
        lines.append(f">{motif.consensus}\t{motif.id}\t{threshold:.6f}{log_p}")
        lines += ("\t".join(f"{p:.6f}" for p in column) for column in chances)
    return "\n".join(lines) + "\n"


def _counts(motif: Motif) -> np.ndarray:
    return motif.probabilities * max(motif.site_count or 20, 2)


WRITERS: dict[str, Callable[[Sequence[Motif]], str]] = {
    "meme": meme,
    "jaspar": jaspar,
    "transfac": transfac,
    "homer": homer,
}


def write_motifs(
    motifs: MotifSource, path: str | os.PathLike | None = None, format: str | None = None
) -> None:
    """Write motifs to a file, or to standard output.

    `format` is "meme", "jaspar", "transfac" or "homer". By default it follows the file's ending,
    or is "meme".
    """
    format = choose_format(
        format, path, dict.fromkeys(WRITERS, ()) | {"homer": ("motif", "motifs")}
    )
    check_inputs_survive([path], [motifs])
    chosen = motifs_from(motifs, widest=math.inf)
    if format != "meme" and (gapped := [motif.id for motif in chosen if motif.spacer]):
        log.warning(f"This format keeps only the commonest gap of {some(gapped)}.")
    one_sided = [motif.id for motif in chosen if motif.forward_only]
    if one_sided and (format != "meme" or len(one_sided) < len(chosen)):
        log.warning(f"This file cannot say that {some(one_sided)} lie on one strand only.")
    write_stream(path, [WRITERS[format](chosen)])
