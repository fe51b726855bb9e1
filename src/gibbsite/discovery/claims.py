"""Which motif owns each letter. A motif may have no site on the letters of a higher-ranked one."""

import numpy as np

from gibbsite.compiled.jit import parallel
from gibbsite.compiled.memory import atomic_max
from gibbsite.discovery.tuning import TUNING
from gibbsite.sample.probabilities import Probabilities
from gibbsite.sample.sieve import Shortlists
from gibbsite.sample.surroundings import Sites

BANNED, FOR_GOOD = 255, 254  # the ranks of repeats, and of what earlier searches found
_CHUNK, _PROBED = 1 << 20, 32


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


def unclaimed_columns(
    claims: np.ndarray, sites: Sites, ranks: np.ndarray, margin: int
) -> np.ndarray:
    """`[alignment, 2]`: how far each may grow until better motifs own the letters of most sites."""
    sizes, steps = np.diff(sites.offsets)[:, None], np.arange(margin)
    probed = sites.offsets[:-1, None] + sizes * np.arange(_PROBED) // _PROBED
    starts = np.append(sites.starts, 0)[probed][..., None]
    widths = sites.widths[:, None, None]
    owners = claims.take([(starts >> 1) - 1 - steps, (starts >> 1) + widths + steps], mode="clip")
    taken = (owners > ranks[:, None, None]) & (owners != BANNED)
    taken = np.where(starts & 1, taken[::-1], taken).mean(axis=2) > 0.5
    before, after = np.logical_and.accumulate(~taken, axis=2).sum(axis=2)
    return np.column_stack([-before, sites.widths + after])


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
