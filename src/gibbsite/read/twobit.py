"""UCSC's 2bit."""

import os
import struct
from collections.abc import Iterator
from typing import Any

from gibbsite.errors import InputError

_SIGNATURES = bytes.fromhex("1a412743"), bytes.fromhex("4327411a")


def is_twobit(path: str | os.PathLike) -> bool:
    """Only a file can be: its index needs seeking."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(4) in _SIGNATURES


def twobit_contigs(path: str | os.PathLike) -> Iterator[tuple[str, Any]]:
    """Their letters are read when they are sliced, which must be before the next is asked for."""
    from Bio import SeqIO

    with open(path, "rb") as file:
        try:
            records = list(SeqIO.parse(file, "twobit"))
            for record in records:  # so that a file cut short gives no partial result
                bytes(record.seq[-1:])
        except (ValueError, RuntimeError, AssertionError, struct.error, MemoryError) as error:
            raise InputError(
                f"{os.fspath(path)}: damaged or unsupported 2bit: {str(error)[:120]}"
            ) from None
        yield from ((record.id, record.seq) for record in records)
