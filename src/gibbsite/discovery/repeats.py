"""Repeats, told from the input alone and set aside.

Close copies are masked before the search, by `model.duplicates`. Old families show themselves
during it; see `flanks`. Simple repeats are told by their matrices.
"""

from typing import NamedTuple

import numpy as np

from gibbsite.alphabet import Alphabet
from gibbsite.discovery.score import matrices_of
from gibbsite.discovery.tuning import TUNING
from gibbsite.limits import MAX_MOTIFS
from gibbsite.model.corpus import Corpus
from gibbsite.model.similarity import all_overlaps, departures, first_of_each
from gibbsite.motif import Motif
from gibbsite.sample.tallies import Tallies

EVEN = np.full(4, 0.25)
_SHOWN = 40  # letters of a family of close copies
FEWEST_COPIES, _MOST_FAMILIES = 5, 30


class Repeat(NamedTuple):
    kind: str
    counts: np.ndarray  # [column, letter]

    @property
    def sites(self) -> int:
        return int(self.counts.sum(axis=1).max())


def as_motifs(repeats: list[Repeat], alphabet: Alphabet) -> list[Motif]:
    """Each once, and the commonest first."""
    repeats = sorted(repeats, key=lambda repeat: -repeat.sites)[:MAX_MOTIFS]
    matrices = [_trimmed(departures(repeat.counts, EVEN)) for repeat in repeats]
    kept = first_of_each(all_overlaps(matrices, matrices, 2).containment >= TUNING.part)
    return [
        Motif(
            id=f"repeat_{number}",
            name=repeats[index].kind,
            probabilities=matrices[index] + 0.25,
            alphabet=alphabet,
            site_count=repeats[index].sites,
        )
        for number, index in enumerate(kept.tolist(), 1)
    ]


def _trimmed(cells: np.ndarray) -> np.ndarray:
    energies = (cells**2).sum(axis=1)
    telling = np.flatnonzero(energies >= 0.25 * energies.max())
    return cells[telling[0] : telling[-1] + 1]


def copied_families(corpus: Corpus, matches: np.ndarray) -> list[Repeat]:
    """The stretches that have the most copies, each with the letters of those copies."""
    starts, lengths, sources, flipped = matches.T.astype(np.int64)
    middles, depths = np.unique((sources + lengths // 2) // _SHOWN, return_counts=True)
    families, unused, ends = [], lengths >= _SHOWN, sources + lengths
    for middle in middles[np.argsort(-depths, kind="stable")[:_MOST_FAMILIES]] * _SHOWN:
        near = np.flatnonzero(unused & (sources <= middle + _SHOWN) & (middle <= ends))
        if len(near) < FEWEST_COPIES - 1:
            continue
        first, unused[near] = int(np.median(sources[near] + ends[near]) - _SHOWN) // 2, False
        near = near[(sources[near] <= first) & (first + _SHOWN <= ends[near])][:, None]
        if len(near) >= FEWEST_COPIES - 1:
            along, back = first - sources[near] + np.arange(_SHOWN), flipped[near]
            copies = corpus.codes[starts[near] + np.where(back, lengths[near] - 1 - along, along)]
            spelled = np.vstack([copies ^ 3 * back, corpus.codes[first : first + _SHOWN]])
            families.append(Repeat("family", (spelled[..., None] == np.arange(4)).sum(axis=0)))
    return families


def are_simple(motifs: Tallies, frequencies: np.ndarray) -> np.ndarray:
    """Which are a unit of 1 to 6 bases, over and over."""
    cells = matrices_of(motifs.counts[..., 0], motifs.widths, frequencies) - frequencies
    spelled, weights = cells.argmax(axis=2), cells.max(axis=2)
    telling = (weights > weights.max(axis=1, keepdims=True) / 3).sum(axis=1)
    simple = np.zeros(motifs.size, np.bool_)
    for period in range(1, min(7, cells.shape[1]) * (len(frequencies) == 4)):
        pairs = weights[:, period:] * weights[:, :-period]
        agreeing = (pairs * (spelled[:, period:] == spelled[:, :-period])).sum(axis=1)
        simple |= (agreeing > TUNING.periodic * pairs.sum(axis=1)) & (telling >= period + 8)
    return simple
