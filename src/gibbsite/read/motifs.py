"""Motif files: MEME, JASPAR, TRANSFAC and HOMER, told apart by their content."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gibbsite.alphabet import ALPHABETS, DNA, PROTEIN, Alphabet
from gibbsite.errors import InputError
from gibbsite.motif import Motif
from gibbsite.read.names import UniqueNames
from gibbsite.read.text import label, read_lines

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


class _Line(NamedTuple):
    number: int
    text: str


class _FormatError(Exception):
    """Its arguments are the line and the problem."""


def read_motifs(path: str | os.PathLike) -> list[Motif]:
    """Every motif of a MEME, JASPAR, TRANSFAC or HOMER file."""
    lines = [_Line(*line) for line in read_lines(path) if not line[1].startswith("#")]
    if any(re.match(r"MEME version|MOTIF\b", line.text) for line in lines):
        parse = _meme
    elif any(re.match(r"P[0O]\s", line.text) for line in lines):
        parse = _transfac
    elif lines and re.match(r">|[ACGTU]?[\s\[|:]*\d", lines[0].text):
        parse = _jaspar_or_homer
    else:
        raise InputError(f"{label(path)}: not a MEME, JASPAR, TRANSFAC or HOMER motif file")
    try:
        motifs = list(parse(lines))
    except _FormatError as error:
        line, problem = error.args
        raise InputError(f"{label(path)}, line {line.number}: {problem}") from None
    if not motifs:
        raise InputError(f"{label(path)}: holds no motif")
    ids = UniqueNames().assign([motif.id or "motif" for motif in motifs])
    return [replace(motif, id=new) for motif, new in zip(motifs, ids, strict=True)]


def _meme(lines: list[_Line]) -> Iterator[Motif]:
    preamble, *blocks = _split(lines, r"MOTIF\b")
    text = "\n".join(line.text for line in preamble)
    stated = re.search(r"^ALPHABET\s*=\s*(\w+)|^ALPHABET.*?(DNA|RNA|PROTEIN)-LIKE", text, re.M)
    letters = stated and (stated[1] or ALPHABETS[stated[2].lower()].letters)
    background = None
    for head, *body in blocks:
        words = [*head.text.split()[1:], "", ""]
        at = next((i for i, x in enumerate(body) if x.text.startswith("letter-probability")), None)
        if at is None:
            raise _FormatError(head, f"motif {words[0]!r} has no letter-probability matrix")
        ends = (i for i in range(at + 1, len(body)) if not re.match(_NUMBER, body[i].text))
        rows = _rows(body[at + 1 : next(ends, None)], head)
        fields = dict(re.findall(rf"(\w+)\s*=\s*({_NUMBER})", body[at].text))
        if float(fields.get("w", len(rows))) != len(rows):
            raise _FormatError(body[at], f"expected {fields['w']} rows, but found {len(rows)}")
        if not np.allclose(rows.sum(axis=1), 1, atol=0.05):
            raise _FormatError(body[at], "the rows of this matrix do not each sum to 1")
        letters = letters or (DNA if rows.shape[1] == 4 else PROTEIN).letters
        motif = _motif(head, words, letters, rows, float(fields.get("nsites", 0)))
        if background is None:
            background = _meme_background(text, motif.alphabet)
        yield replace(motif, background=background, log10_p=_log10(fields.get("E", "0")))


def _log10(number: str) -> float | None:
    """Also of such as 1.4e-1262, which no float can hold."""
    mantissa, _, exponent = number.lower().partition("e")
    log = np.log10(float(mantissa)) + float(exponent or 0) if float(mantissa) > 0 else np.nan
    return float(log) if abs(log) < 1e9 else None


def _meme_background(preamble: str, alphabet: Alphabet) -> np.ndarray | None:
    listed = re.search(rf"^Background letter freq.*\n((?:\s*[A-Z]\s+{_NUMBER})+)", preamble, re.M)
    words = listed[1].split() if listed else []
    codes = alphabet.encode("".join(words[::2]).encode())
    frequencies = np.array(words[1::2], float)[np.argsort(codes)]
    whole = sorted(codes) == list(range(alphabet.size)) and np.all(frequencies >= 0)
    return frequencies / frequencies.sum() if whole and 0.9 < frequencies.sum() < 1.1 else None


def _transfac(lines: list[_Line]) -> Iterator[Motif]:
    for block in _split(lines, "//"):
        fields = {line.text[:2]: " ".join(line.text[2:].split()) for line in reversed(block)}
        heads = [line for line in block if re.match(r"P[0O]\s", line.text)]
        if not heads and not {"AC", "ID"} & fields.keys():
            continue
        if len(heads) != 1:
            raise _FormatError(block[-1], "each record needs one P0 line, and // at its end")
        numbered = [line for line in block if line.text[0].isdigit()]
        cells = [line._replace(text=re.sub(r"\s+[A-Za-z]$", "", line.text)) for line in numbered]
        rows = _rows(cells, heads[0])
        if np.any(np.diff(rows[:, 0]) != 1):
            raise _FormatError(heads[0], "the rows of this matrix are not numbered in order")
        names = [fields[key] for key in ("AC", "ID", "NA") if fields.get(key)]
        words = ["_".join(names[0].split()) if names else "", *names[1:], ""]
        yield _motif(heads[0], words, "".join(heads[0].text.split()[1:]), rows[:, 1:])


def _jaspar_or_homer(lines: list[_Line]) -> Iterator[Motif]:
    headless, *blocks = _split(lines, ">")
    if headless:
        blocks.insert(0, [headless[0]._replace(text=">"), *headless])
    for head, *body in blocks:
        words = head.text[1:].split()
        letters = "".join(line.text[0] for line in body if line.text[0].isalpha())
        cells = [line._replace(text=re.sub(r"^[A-Za-z]|[\[\]|:]", " ", line.text)) for line in body]
        rows = _rows(cells, head)
        # HOMER has a row per column, and a threshold in its header. JASPAR has a row per letter.
        threshold = len(words) > 2 and re.fullmatch(_NUMBER, words[2])
        if not letters and rows.shape[1] == 4 and (len(rows) != 4 or threshold):
            yield _motif(head, [*words[1:2], *words[:1], "", ""], DNA.letters, rows)
        else:
            yield _motif(head, [*words, "", ""], letters or DNA.letters, rows.T)


def _split(lines: list[_Line], opening: str) -> list[list[_Line]]:
    """The lines before the first opening line, then a block from each opening line on."""
    blocks: list[list[_Line]] = [[]]
    for line in lines:
        if re.match(opening, line.text):
            blocks.append([])
        blocks[-1].append(line)
    return blocks


def _rows(lines: list[_Line], head: _Line) -> np.ndarray:
    if not lines:
        raise _FormatError(head, "this motif has no matrix")
    rows: list[list[float]] = []
    for line in lines:
        try:
            rows.append([float(word) for word in line.text.split()])
        except ValueError:
            raise _FormatError(line, f"expected numbers, not {line.text.strip()[:40]!r}") from None
        if len(rows[-1]) != len(rows[0]) or not rows[0]:
            raise _FormatError(
                line, f"has {len(rows[-1])} numbers, and the first row {len(rows[0])}"
            )
        if not all(0 <= value < 1e15 for value in rows[-1]):
            raise _FormatError(line, "counts and probabilities must be finite and not negative")
    return np.array(rows)


def _motif(
    head: _Line, words: list[str], letters: str, rows: np.ndarray, sites: float | None = None
) -> Motif:
    """From `rows[column, letter]`. Unless `sites` is given, they may be counts."""
    letters = letters.upper()
    alphabet = next((a for a in ALPHABETS.values() if sorted(letters) == list(a.letters)), None)
    if alphabet is None or rows.shape[1] != alphabet.size:
        raise _FormatError(head, "this matrix is not over the letters of DNA, RNA or protein")
    totals = rows.sum(axis=1, keepdims=True)
    if not totals.all():
        raise _FormatError(head, "this matrix has a column of zeros")
    if sites is None and totals.max() > 1.05:
        sites = float(totals.mean())
    return Motif(
        id=words[0],
        name="" if words[1] in ("width", "width=") else words[1],
        probabilities=(rows / totals)[:, np.argsort(list(letters))],
        alphabet=alphabet,
        site_count=sites if sites and 0 < sites < np.inf else None,
    )
