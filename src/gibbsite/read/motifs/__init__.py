"""Motif files, told by their content. One file may join several formats."""

import itertools
import logging
import os
import re
from collections.abc import Iterator
from dataclasses import replace

from gibbsite.errors import InputError, some
from gibbsite.motif import Motif
from gibbsite.read.motifs.cisbp import cisbp
from gibbsite.read.motifs.headed import headed
from gibbsite.read.motifs.matrix import FormatError, Line, Unusable
from gibbsite.read.motifs.meme import is_spacer, meme
from gibbsite.read.motifs.meme_xml import meme_xml
from gibbsite.read.motifs.sites import are_sites, sites
from gibbsite.read.motifs.transfac import transfac
from gibbsite.read.names import UniqueNames
from gibbsite.read.text import label, read_lines, uncompressed_name

log = logging.getLogger(__name__)

# Each format's parser, a line that only it has, and the lines that may lead up to that one.
_FORMATS = [
    (meme_xml, r"<\?xml|<!DOCTYPE|<(MEME|STREME|dreme)\b", r"(?!)"),
    (meme, r"MEME version|MOTIF\b", r"\*{20}"),
    (transfac, r"P[0O]\s", r"[A-Z]{2}(\s|$)|//"),
    (cisbp, r"Pos\s+A\s+C\s+G\s+[TU]$", r"(TF|TF Name|RBP|RBP Name|Gene|Motif|Family|Species)\t"),
    (headed, r">", r"(?!)"),
]
_SIGNS = re.compile("|".join(f"(?P<f{n}>{sign})" for n, (_, sign, _) in enumerate(_FORMATS)))


def read_motifs(path: str | os.PathLike) -> list[Motif]:
    """Every motif of a file; docs/formats.md lists the formats. An unusable one is skipped."""
    lines = [Line(*line) for line in read_lines(path)]
    lines = [x for x in lines if not x.text.startswith("#") or is_spacer(x)]
    try:
        found = list(_parse(lines, label(path)))
    except FormatError as error:
        line, problem = error.args
        raise InputError(f"{label(path)}, line {line.number}: {problem}") from None
    motifs = [each for each in found if isinstance(each, Motif)]
    skipped = [
        f"line {each.line.number}: {each.cause}" for each in found if isinstance(each, Unusable)
    ]
    if not motifs:
        raise InputError(
            f"{label(path)}, {skipped[0]}" if skipped else f"{label(path)}: holds no motif"
        )
    if skipped:
        log.warning(f"{label(path)}: skipped {len(skipped):,} unusable motifs ({some(skipped)}).")
    stem = "_".join(uncompressed_name(path).stem.split()) if len(motifs) == 1 else ""
    ids = UniqueNames().assign([motif.id or stem.strip("-") or "motif" for motif in motifs])
    return [replace(motif, id=new) for motif, new in zip(motifs, ids, strict=True)]


def _parse(lines: list[Line], source: str) -> Iterator[Motif | Unusable]:
    if are_sites(lines):
        yield sites(lines)
        return
    starts: list[tuple[int, int]] = []  # of each run of lines in one format, and that format
    if lines and re.match(r"[ACGTU]?[\s\[|:]*[-\d.]", lines[0].text):  # a matrix with no header
        starts.append((0, len(_FORMATS) - 1))
    in_xml = False
    for place, line in enumerate(lines):
        if not in_xml and (sign := _SIGNS.match(line.text)):
            kind, in_xml = int(str(sign.lastgroup)[1:]), line.text.startswith("<")
            if not starts or kind != starts[-1][1] or line.text.startswith(("MEME version", "<")):
                while place and re.match(_FORMATS[kind][2], lines[place - 1].text):
                    place -= 1
                starts.append((place, kind))
        in_xml = in_xml and not re.search(r"</(MEME|STREME|dreme)>", line.text)
    if not starts:
        raise InputError(f"{source}: not a MEME, JASPAR, TRANSFAC, HOMER or other known motif file")
    for (first, kind), (end, _) in itertools.pairwise([*starts, (len(lines), 0)]):
        yield from _FORMATS[kind][0](lines[0 if first == starts[0][0] else first : end])
