"""Which motif owns each letter. A motif may have no site on the letters of a higher-ranked one."""

import numpy as np

from gibbsite.compiled.jit import parallel
from gibbsite.compiled.memory import atomic_max
from gibbsite.discovery.tuning import TUNING
from gibbsite.sample.probabilities import Probabilities
from gibbsite.sample.sieve import Shortlists

BANNED, FOR_GOOD = 255, 254  # the ranks of repeats, and of what earlier searches found
_CHUNK = 1 << 20


def ranks_in_order(count: int) -> np.ndarray:
    return (FOR_GOOD - 1 - np.arange(count)).astype(np.uint8)


def claim(
    claims: np.ndarray,
    lists: Shortlists,
    chances: Probabilities,
    widths: np.ndarray,
    ranks: np.ndarray,
) -> None:
    """Replace all claims but those that are for good. A rank of 0 claims nothing.

    A motif claims its likely windows, and those that would be likely if they were alone.
    """
    _release(-(-len(claims) // _CHUNK), claims, work=len(claims) / 10)
    _claim(len(ranks), claims, lists, chances, widths, ranks, work=10 * len(lists.starts))


@parallel
def _release(chunk: int, claims: np.ndarray) -> None:
    part = claims[chunk * _CHUNK : (chunk + 1) * _CHUNK]
    for p in range(len(part)):
        part[p] = part[p] * (part[p] >= FOR_GOOD)


@parallel
def _claim(
    motif: int,
    claims: np.ndarray,
    lists: Shortlists,
    chances: Probabilities,
    widths: np.ndarray,
    ranks: np.ndarray,
) -> None:
    for window in range(lists.offsets[motif], lists.offsets[motif + 1] if ranks[motif] else 0):
        if chances.sites[window] > TUNING.likely or chances.rivals[window] >= 1:
            start = lists.starts[window] >> 1
            for p in range(start, start + widths[motif]):
                if claims[p] < ranks[motif]:
                    atomic_max(claims, p, ranks[motif])
