"""MEME's text formats, full and minimal, which STREME and DREME write too."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from gibbsite.alphabet import ALPHABETS, DNA, PROTEIN
from gibbsite.limits import MAX_WIDTH
from gibbsite.motif import Motif, Spacer
from gibbsite.read.motifs.matrix import (
    NUMBER,
    FormatError,
    Line,
    Unusable,
    frequencies_of,
    log10_of,
    motif_of,
    rows_of,
    split,
)

SPACER = "# spacer after column "  # a comment to other tools


def meme(lines: list[Line]) -> Iterator[Motif | Unusable]:
    preamble, *blocks = split(lines, r"MOTIF\b")
    text = "\n".join(line.text for line in preamble)
    stated = re.search(r"^ALPHABET\s*=\s*(\w+)|^ALPHABET.*?(DNA|RNA|PROTEIN)-LIKE", text, re.M)
    letters = stated and (stated[1] or ALPHABETS[stated[2].lower()].letters)
    one_strand = re.search(r"^strands:\s*(\+|forward)$", text, re.M)
    for head, *body in blocks:
        words = [*head.text.split()[1:], "", ""]
        at = next((i for i, x in enumerate(body) if x.text.startswith("letter-probability")), None)
        if at is None and not any(x.text.startswith("log-odds") for x in body):
            raise FormatError(head, f"motif {words[0]!r} has no letter-probability matrix")
        if at is None or re.search(r"\bw\s*=\s*0\b", body[at].text):
            yield Unusable(head, "no probabilities")
            continue
        ends = (i for i in range(at + 1, len(body)) if not re.match(NUMBER, body[i].text))
        rows = rows_of(body[at + 1 : next(ends, None)], head)
        fields = dict(re.findall(rf"(\w+)\s*=\s*({NUMBER})", body[at].text))
        if float(fields.get("w", len(rows))) != len(rows):
            raise FormatError(body[at], f"expected {fields['w']} rows, but found {len(rows)}")
        if "END ALPHABET" in text and rows.shape[1] != len(letters or DNA.letters):
            yield Unusable(head, "not over DNA, RNA or protein")
            continue
        if not np.allclose(rows.sum(axis=1), rows.any(axis=1), atol=0.05):
            raise FormatError(body[at], "the rows of this matrix do not each sum to 1")
        letters = letters or (DNA if rows.shape[1] == 4 else PROTEIN).letters
        yield motif_of(
            head,
            words,
            letters,
            rows,
            float(fields.get("nsites", 0)),
            background=_background(text, letters),
            log10_p=log10_of(fields.get("E") or fields.get("P", "0")),
            forward_only=bool(one_strand),
            spacer=next((_spacer(x, len(rows)) for x in body if is_spacer(x)), None),
        )


def is_spacer(line: Line) -> bool:
    return line.text.startswith("#") and " ".join(line.text.split()).startswith(SPACER)


def _spacer(line: Line, width: int) -> Spacer:
    if found := re.fullmatch(
        SPACER + r"(\d+), lengths((?: \d+:\d*\.?\d+)+)", " ".join(line.text.split())
    ):
        shares = {int(gap): float(share) for gap, share in re.findall(r"(\d+):(\S+)", found[2])}
        spacer = Spacer(int(found[1]), dict(sorted(shares.items())))
        fits = (
            0 < spacer.column < width - spacer.commonest
            and width - spacer.commonest + max(shares) <= MAX_WIDTH
        )
        if fits and min(shares.values()) > 0 and abs(sum(shares.values()) - 1) < 0.05:
            return spacer
    raise FormatError(line, "this spacer does not fit its matrix, or its shares do not sum to 1")


@lru_cache(maxsize=1)
def _background(preamble: str, letters: str) -> np.ndarray | None:
    listed = re.search(rf"^Background letter freq.*\n((?:\s*[A-Z]\s+{NUMBER})+)", preamble, re.M)
    words = listed[1].split() if listed else []
    return frequencies_of(dict(zip(words[::2], words[1::2], strict=True)), letters)
