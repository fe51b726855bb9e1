"""Sequences as one stream of text, cut into batches of bounded size."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gibbsite.read.fasta import SEPARATOR, Block
from gibbsite.read.names import UniqueNames
from gibbsite.scanning.filter import PAD

_BATCH = 1 << 22


class Batch(NamedTuple):
    """It owns the windows that start in `letters[PAD:-PAD]`, until the next batch is made."""

    ascii: np.ndarray
    names: list[str]  # of the records that it touches
    origins: np.ndarray  # where each of them begins; the first may have begun batches ago
    first_record: int


def batches_of(blocks: Iterable[Block]) -> Iterator[Batch]:
    buffer = np.empty(_BATCH + 2 * PAD, np.uint8)
    buffer[:PAD] = ord(SEPARATOR)
    filled, first_record = PAD, 0
    names: list[str] = []
    origins, unique = np.zeros(0, np.int64), UniqueNames()
    for block in blocks:
        if block.names:
            names = names + unique.assign(block.names)
            origins = np.append(origins, filled + block.separators + 1)
        text = np.frombuffer(block.text, np.uint8)
        while len(text):
            taken = min(len(text), _BATCH + PAD - filled)
            buffer[filled : filled + taken] = text[:taken]
            text, filled = text[taken:], filled + taken
            if filled == _BATCH + PAD:
                yield Batch(buffer[:filled], names, origins, first_record)
                buffer[: 2 * PAD] = buffer[filled - 2 * PAD : filled]
                origins, filled = origins - (filled - 2 * PAD), 2 * PAD
                done = max(int(np.searchsorted(origins, PAD, "right")) - 1, 0)
                names, origins, first_record = names[done:], origins[done:], first_record + done
    buffer[filled : filled + PAD] = ord(SEPARATOR)
    yield Batch(buffer[: filled + PAD], names, origins, first_record)
    unique.report()
