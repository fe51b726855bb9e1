"""A genome's contigs. Nothing is ever written beside it."""

import contextlib
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from gibbsite.read.records import read_records
from gibbsite.read.twobit import is_twobit, twobit_contigs

_LONGEST_HEADER = 1 << 16


class Genome:
    """From 2bit, or with a sound `.fai` index, only the slices that are asked for are read.

    Any other genome is streamed, which is quicker than building an index, and works when it is
    compressed or raggedly wrapped. To `remember` it is to hold it in memory for later passes.
    """

    def __init__(self, path: str | os.PathLike, remember: bool = False) -> None:
        self._path = os.fspath(path)
        self._sliced = twobit_contigs if is_twobit(path) else _index_is_sound(path) and _indexed
        self._held = list(_streamed(path, lambda _: True)) if remember and not self._sliced else []

    def __fspath__(self) -> str:
        return self._path

    def contigs(self, wanted: Callable[[str], bool]) -> Iterable[tuple[str, Any]]:
        """Each name and, if it is wanted, the letters, which have a length and can be sliced."""
        return self._held or (self._sliced(self) if self._sliced else _streamed(self, wanted))


def _indexed(path: str | os.PathLike) -> Iterator[tuple[str, Any]]:
    import pyfaidx

    with warnings.catch_warnings(action="ignore"):  # about the index's date, which proves nothing
        genome = pyfaidx.Fasta(os.fspath(path), as_raw=True, rebuild=False, build_index=False)
    with genome:
        yield from ((name, genome[name]) for name in genome.keys())  # noqa: SIM118


def _streamed(path: str | os.PathLike, wanted: Callable[[str], bool]) -> Iterator[tuple[str, Any]]:
    name, letters, keep = None, bytearray(), False
    for block in read_records(path, genome=True):
        rest, *starts = block.parts if block.names else [block.text]
        if keep:
            letters += rest
        for next_name, start in zip(block.names, starts, strict=True):
            if name is not None:
                yield name, letters
            name, keep = next_name, wanted(next_name)
            letters = bytearray(start if keep else b"")
    yield name or "", letters


def _index_is_sound(path: str | os.PathLike) -> bool:
    """Whether the index's records tile the file, each under its header and wrapped as stated."""
    if not os.path.isfile(path) or os.fspath(path).endswith(("gz", "bz2", "zip", "Z")):
        return False
    with contextlib.suppress(OSError, ValueError), open(path, "rb") as fasta:
        with open(f"{os.fspath(path)}.fai", "rb") as index:
            rows = [line.split(b"\t") for line in index]
        end = 0
        for name, *numbers in rows:
            length, offset, letters, width = map(int, numbers)
            if not (0 < offset - end < _LONGEST_HEADER and 0 < letters < width and length > 0):
                return False
            fasta.seek(end)
            header = fasta.read(offset - end)
            if header.split()[:1] != [b">" + name] or header.lstrip().count(b"\n") != 1:
                return False
            lines, rest = divmod(length - 1, letters)
            for line in {0, lines // 2, lines}:
                fasta.seek(offset + line * width - 1)
                size = rest + 1 if line == lines else letters
                text = fasta.read(size + 2)
                if (
                    text[:1] != b"\n"
                    or not text[1 : size + 1].isalpha()
                    or text[size + 1 :].strip()
                ):
                    return False
            end = offset + lines * width + rest + 1
        fasta.seek(end)
        return (
            len({row[0] for row in rows}) == len(rows) > 0
            and not fasta.read(_LONGEST_HEADER).strip()
        )
    return False
