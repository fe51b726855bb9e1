"""Records that are in both an input and its control, told by their letters."""

import logging

import numpy as np

from gibbsite.compiled.jit import parallel
from gibbsite.compiled.random import scramble
from gibbsite.errors import InputError
from gibbsite.model.corpus import Corpus
from gibbsite.sequences import Sequences

log = logging.getLogger(__name__)


def fingerprints(data: Sequences | Corpus, strands: int) -> np.ndarray:
    """`[record, 2]`: a hash of its letters, and one of its reverse complement's if it has one."""
    prints = np.empty((len(data), 2), np.uint64)
    _hash(len(data), data.codes, data.offsets, prints, work=2 * len(data.codes))
    return prints if strands == 2 else prints[:, [0, 0]]


@parallel
def _hash(record: int, codes: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    text, base = codes[offsets[record] : offsets[record + 1]], np.uint64(0x9E3779B97F4A7C15)
    forward = reverse = np.uint64(1)
    for p in range(len(text)):
        mirrored = text[len(text) - 1 - p]
        forward = (forward ^ forward >> np.uint64(32)) * base + np.uint64(text[p])
        reverse = (reverse ^ reverse >> np.uint64(32)) * base
        reverse += np.uint64(mirrored ^ 3 * (mirrored < 4))
    out[record, 0], out[record, 1] = scramble(forward), scramble(reverse)


def shared_records(ours: np.ndarray, theirs: np.ndarray, notice: bool) -> np.ndarray:
    """Which of the control's records the input has too, from the fingerprints of both."""
    shared = np.isin(theirs.min(axis=1), ours.min(axis=1))
    if notice and shared.all():
        raise InputError("the control holds only records of the input")
    if notice and shared.any():
        log.info(f"Left {shared.sum():,} records out of the control, since the input has them too.")
    return shared
