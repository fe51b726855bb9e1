"""One output, to standard output or to a file that appears only when it is whole."""

import contextlib
import itertools
import os
import re
import sys
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from xopen import xopen

from gibbsite.errors import check_choice
from gibbsite.read.text import uncompressed_name

_DESCRIPTOR = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/self/fd/\d+")


def choose_format(
    given: str | None, path: str | os.PathLike | None, formats: Mapping[str, tuple[str, ...]]
) -> str:
    """The one given, else the one that the file is named for, else the first.

    `formats` has each one's endings other than its own name.
    """
    check_choice("format", given, (None, *formats))
    ending = uncompressed_name(path or "").suffix[1:].lower()
    named = (name for name, others in formats.items() if ending in (name, *others))
    return given or next(named, next(iter(formats)))


def write_stream(path: str | os.PathLike | None, chunks: Iterable[Any]) -> None:
    """Write text or bytes. A file named .gz, .bgz, .bz2, .xz or .zst is compressed."""
    chunks = iter(chunks)
    first = list(itertools.islice(chunks, 1))  # most failures come before it
    with _open_output(path) as file:
        for chunk in itertools.chain(first, chunks):
            file.write(chunk.encode() if isinstance(chunk, str) else chunk)
        file.flush()


@contextlib.contextmanager
def _open_output(path: str | os.PathLike | None) -> Iterator[BinaryIO]:
    if path is None or os.fspath(path) == "-":
        with contextlib.suppress(BrokenPipeError):  # the reader, such as `head`, has enough
            yield sys.stdout.buffer
    elif _DESCRIPTOR.fullmatch(os.fspath(path)) or (
        Path(path).exists() and not Path(path).is_file()
    ):
        with open(path, "ab") as file:  # a pipe or a device cannot be replaced
            yield file
    else:
        target, ending = Path(path).resolve(), Path(path).suffix.lower()
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".gibbsite-{uuid.uuid4().hex[:12]}.partial{ending}")
        try:
            with _bgzip(partial) if ending == ".bgz" else xopen(partial, "wb", threads=0) as file:
                yield file
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def _bgzip(path: Path) -> Any:
    from Bio.bgzf import BgzfWriter  # slow to import

    return BgzfWriter(path, "wb")
