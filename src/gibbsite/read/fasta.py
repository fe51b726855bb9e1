"""FASTA as people save it, read in blocks so that a record may be larger than memory."""

import os
import re
import string
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gibbsite.errors import InputError
from gibbsite.read.text import BLOCK, label, read_blocks

SEPARATOR = b">"
GAPS_AS_UNKNOWN = bytes.maketrans(b"-.", b"NN")
_HEADER = re.compile(r"\n>[^\S\n]*(\S*)([^\n]*)", re.ASCII)
_POSITION = re.compile(rb"(?<!\S)\d+(?!\S)")  # as GenBank and EMBL number their lines
_IGNORED = (string.whitespace + "-.").encode()  # alignment gaps are not part of a sequence
_LETTERS = (string.ascii_letters + "*").encode()


class Block(NamedTuple):
    """The rest of an earlier record; then, for each name, a separator and its first letters."""

    names: list[str]
    text: bytes
    descriptions: Sequence[str] = ()

    @property
    def parts(self) -> list[bytes]:
        return self.text.split(SEPARATOR)

    @property
    def letters(self) -> bytes:
        return self.text.replace(SEPARATOR, b"")

    @property
    def separators(self) -> np.ndarray:
        codes = np.frombuffer(self.text if self.names else b"", np.uint8)
        return np.flatnonzero(codes == ord(SEPARATOR))


def read_fasta(path: str | os.PathLike, genome: bool = False) -> Iterator[Block]:
    """In a `genome`, names must differ, and gap characters count as bases, as in its index."""
    current: str | None = None
    contigs: set[str] = set()
    for text in _whole_headers(path):
        pieces = _HEADER.split(text) if ">" in text else [text]
        names, bodies = pieces[1::3], pieces[::3]
        if current is None and bodies[0].strip():
            fastq = bodies[0].lstrip().startswith("@")
            cause = "this looks like FASTQ" if fastq else "it has no '>' header line at its start"
            raise InputError(f"{label(path)}: not FASTA: {cause}")
        for name in names if genome else []:
            if name in contigs:
                raise InputError(f"{label(path)}: more than one contig is named {name!r}")
            contigs.add(name)
        block = clean_block(current or "", names, bodies, label(path), genome)
        yield block._replace(descriptions=pieces[2::3])
        current = names[-1] if names else current
    if current is None:
        raise InputError(f"{label(path)}: the file is empty")


def clean_block(
    current: str, names: list[str], bodies: list[str], source: str, genome: bool = False
) -> Block:
    """From the rest of the `current` record and a body for each name. A stray sign is an error."""
    text = SEPARATOR.decode().join(bodies).encode().replace(b"\n", b"")
    # Nearly always that was all, and NumPy can tell so far faster than `translate` can clean.
    places = (np.frombuffer(text, np.uint8) | 32) - np.uint8(ord("a"))
    if np.count_nonzero(places >= 26) == len(names):
        return Block(names, text)
    parts = []
    for name, body in zip([current, *names], map(str.encode, bodies), strict=True):
        body = body.translate(GAPS_AS_UNKNOWN) if genome else body
        letters = body.translate(None, _IGNORED)
        if letters.translate(None, _LETTERS):
            letters = _POSITION.sub(b"", body).translate(None, _IGNORED)
        if stray := letters.translate(None, _LETTERS).decode(errors="replace")[:1]:
            hint = " (a header must begin its line)" if stray == ">" else ""
            raise InputError(
                f"{source}: sequence {name[:80]!r} holds {stray!r}, not a letter{hint}"
            )
        parts.append(letters)
    return Block(names, SEPARATOR.join(parts))


def _whole_headers(path: str | os.PathLike) -> Iterator[str]:
    """Blocks of text in which each header is whole, and follows its line break."""
    carried = "\n"
    for block in read_blocks(path):
        text = carried + block
        cut = text.rfind("\n")
        if cut < 0 or text[cut + 1 : cut + 2] not in ("", ">"):
            cut = len(text)
        text, carried = text[:cut], text[cut:]
        if len(carried) > BLOCK:
            raise InputError(f"{label(path)}: a header line has millions of characters")
        yield text
    yield carried
