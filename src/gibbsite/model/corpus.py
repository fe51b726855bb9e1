"""Sequences as the model sees them: letters, with their background and their start prior."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from gibbsite.model.markov import count_words
from gibbsite.sequences import Sequences, cut_offsets, gather, offsets_of


class CorpusArrays(NamedTuple):
    """A `Corpus`, as kernels take it."""

    codes: np.ndarray
    offsets: np.ndarray
    rarity: np.ndarray
    start_prior: np.ndarray
    centred: bool
    alphabet_size: int
    strands: int


@dataclass(frozen=True, eq=False)
class Corpus:
    """Forward-strand records, laid end to end.

    The background gives the letter at position p the probability
    `frequencies[codes[p]] / rarity[p]`. So `rarity` is 1 under an order-0 background, and
    any richer background costs the samplers nothing.
    """

    codes: np.ndarray
    offsets: np.ndarray
    frequencies: np.ndarray
    strands: int
    rarity: np.ndarray
    start_prior: np.ndarray  # a weight per position, or empty for a uniform prior
    centred: bool = False  # whether a site takes the weight at its middle, not at its start

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def alphabet_size(self) -> int:
        """The size of the alphabet, which is also the code of an unknown letter."""
        return len(self.frequencies)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def composition(self) -> np.ndarray:
        return count_words(self.codes, self.offsets, self.alphabet_size, 1)[0]

    @property
    def arrays(self) -> CorpusArrays:
        return CorpusArrays._make(getattr(self, name) for name in CorpusArrays._fields)

    def stretches(self, starts: np.ndarray, lengths: np.ndarray) -> Self:
        """These stretches, each as a record."""
        codes, rarity, prior = (
            gather(values, starts, lengths) if len(values) else values
            for values in (self.codes, self.rarity, self.start_prior)
        )
        offsets = offsets_of(lengths)
        return replace(self, codes=codes, offsets=offsets, rarity=rarity, start_prior=prior)

    def in_pieces(self, longest: int) -> Self:
        """The same positions, with long records cut."""
        return replace(self, offsets=cut_offsets(self.offsets, longest))

    def masking(self, positions: np.ndarray) -> Self:
        """The same records, with no site allowed over these positions."""
        codes = self.codes.copy()
        codes[positions] = self.alphabet_size
        return replace(self, codes=codes)


def plain_corpus(sequences: Sequences, strands: int) -> Corpus:
    """With a uniform start prior. It has no `rarity` until it is given a background."""
    frequencies = np.full(sequences.alphabet.size, 1 / sequences.alphabet.size)
    unset = np.zeros(0, np.float32)
    return Corpus(sequences.codes, sequences.offsets, frequencies, strands, unset, unset)
