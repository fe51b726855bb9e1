"""Stretches that the input holds more than once: isoforms, divergent promoters, copied records."""

import numpy as np

from gibbsite.compiled.jit import kernel
from gibbsite.compiled.random import scramble
from gibbsite.model.corpus import Corpus, CorpusArrays

_BASE = np.uint64(0x9E3779B97F4A7C15)  # odd, so it has an inverse modulo 2**64
_INVERSE = np.uint64(pow(int(_BASE), -1, 2**64))


def later_copies(corpus: Corpus, length: int) -> np.ndarray:
    """Which letters lie in a stretch of `length`, or a whole record, seen before on any strand."""
    copied = np.zeros(len(corpus.codes), np.bool_)
    seen = np.zeros(1 << (2 * len(corpus.codes)).bit_length(), np.uint64)
    _mark_copies(corpus.arrays, length, seen, copied)
    return copied


@kernel
def _mark_copies(corpus: CorpusArrays, length: int, seen: np.ndarray, copied: np.ndarray) -> None:
    """Roll a polynomial hash of each strand along, and look the smaller one up in `seen`."""
    codes, offsets = corpus.codes, corpus.offsets
    one, four, mask = np.uint64(1), np.uint64(4), np.uint64(len(seen) - 1)
    for record in range(len(offsets) - 1):
        span = min(length, offsets[record + 1] - offsets[record])
        forward = reverse = np.uint64(0)
        power, run, marked_to = one, 0, 0
        for p in range(offsets[record], offsets[record + 1]):
            if codes[p] == corpus.letters:
                forward = reverse = np.uint64(0)
                power, run = one, 0
                continue
            forward = forward * _BASE + np.uint64(codes[p]) + one
            reverse += power * (four - np.uint64(codes[p]))
            if run == span:
                forward -= power * (np.uint64(codes[p - span]) + one)
                reverse = (reverse - (four - np.uint64(codes[p - span]))) * _INVERSE
            else:
                power, run = power * _BASE, run + 1
            if run == span:
                key = scramble(min(forward, reverse) if corpus.strands == 2 else forward) | one
                place = (key >> one) & mask
                while seen[place] != 0 and seen[place] != key:
                    place = (place + one) & mask
                if seen[place] == key:
                    for q in range(max(p + 1 - span, marked_to), p + 1):
                        copied[q] = True
                    marked_to = p + 1
                seen[place] = key
