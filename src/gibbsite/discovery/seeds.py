"""Where the search begins: count matrices made from words and from windows of the data."""

from typing import NamedTuple

import numpy as np

from gibbsite.compiled.jit import parallel
from gibbsite.model.corpus import Corpus, CorpusArrays
from gibbsite.model.markov import reverse_complemented
from gibbsite.model.windows import Windows

_HALF_SITES = 3
_LONGEST_GAP = 18
_WORD_SEED_SITES = 12  # a word seed is as sharp as this many identical sites


class Word(NamedTuple):
    """Two halves of equal length, `gap` letters apart."""

    score: float
    letters: tuple[int, ...]
    gap: int

    @property
    def span(self) -> int:
        return len(self.letters) + self.gap

    def matrix(self, width: int, frequencies: np.ndarray) -> np.ndarray:
        """The word in the middle of `width` columns, cut short if it is wider."""
        counts = np.tile(frequencies, (width, 1))
        half, left = len(self.letters) // 2, (width - self.span) // 2
        for index, letter in enumerate(self.letters):
            column = left + index + (self.gap if index >= half else 0)
            if 0 <= column < width:
                counts[column] = np.eye(4)[letter]
        return np.rint(_WORD_SEED_SITES * counts).astype(np.int32)


class _Halves(NamedTuple):
    length: int
    words: np.ndarray  # [position]: the word that starts there
    weights: np.ndarray  # [position]: its surprise, or 0 if a letter is unknown


def enriched_words(corpus: Corpus, count: int) -> list[Word]:
    """The most over-represented words of 6 and 8 letters, without near repeats."""
    shorter, longer = (_ranked(corpus, half, [0], 20 * count) for half in (3, 4))
    return [
        word for words in (shorter, longer) for word in _varied(words, corpus.strands, count // 2)
    ]


def enriched_dyads(corpus: Corpus, widest: int, count: int) -> list[Word]:
    """The most over-represented spaced pairs of 3-letter words, as dimers bind them."""
    gaps = list(range(1, min(_LONGEST_GAP, widest - 2 * _HALF_SITES) + 1))
    return _ranked(corpus, _HALF_SITES, gaps, count) if gaps else []


def window_seeds(
    windows: Windows, letters: int, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Single windows of the data, the surprising ones more often."""
    cumulative = np.cumsum(np.sqrt(windows.weights), dtype=np.float64)
    shares = (np.arange(count) + rng.random(count)) / count
    starts = np.searchsorted(cumulative, shares * cumulative[-1])
    sites = windows.letters[starts[:, None] + np.arange(windows.width)]
    return np.eye(letters, dtype=np.int32)[sites]


def _ranked(corpus: Corpus, half: int, gaps: list[int], count: int) -> list[Word]:
    """The best words by the Poisson log-likelihood ratio of their counts against the background."""
    size, tallies = len(corpus.codes), np.zeros((len(gaps), 16**half, 2), np.float32)
    halves = _Halves(half, np.zeros(size, np.int32), np.zeros(size, np.float32))
    _code_halves(len(corpus), corpus.arrays, halves, work=3 * size)
    _tally(len(gaps), corpus.offsets, halves, np.array(gaps), tallies, work=len(gaps) * size)

    chance = corpus.frequencies
    for _ in range(2 * half - 1):
        chance = np.outer(chance, corpus.frequencies).ravel()
    if corpus.strands == 2:
        partner = reverse_complemented(np.arange(16**half))
        codes = np.flatnonzero(np.arange(16**half) <= partner)
        copies = np.where(partner[codes] == codes, 1, 2)
        tallies = (tallies[:, codes] + tallies[:, partner[codes]]) * (copies / 2)[:, None]
        chance = chance[codes] * copies
    else:
        codes = np.arange(16**half)
    seen, weight = tallies[..., 0], tallies[..., 1]
    # Weighing each occurrence by its surprise turns the order-0 chance into the background's.
    enrichment = np.maximum(weight / (chance * np.maximum(seen.sum(axis=1, keepdims=True), 1)), 1)
    scores = (seen * (np.log(enrichment) - 1 + 1 / enrichment)).ravel()
    best = np.argpartition(-scores, min(count, len(scores) - 1))[:count]
    best = best[np.argsort(-scores[best], kind="stable")]
    digits = codes[best % len(codes), None] >> 2 * np.arange(2 * half)[::-1] & 3
    return [
        Word(scores[index], tuple(letters), gaps[index // len(codes)])
        for index, letters in zip(best.tolist(), digits.tolist(), strict=True)
    ]


def _varied(words: list[Word], strands: int, count: int) -> list[Word]:
    """Pass over words that are one step along from a better one."""
    chosen: list[Word] = []
    taken: set[tuple[int, ...]] = set()
    for word in words:
        parts = {word.letters[1:], word.letters[:-1]}
        if strands == 2:
            parts |= {tuple(3 - letter for letter in part[::-1]) for part in parts}
        if not parts & taken:
            chosen.append(word)
            if len(chosen) == count:
                break
        taken |= parts
    return chosen


@parallel
def _code_halves(record: int, corpus: CorpusArrays, out: _Halves) -> None:
    first = corpus.offsets[record]
    count = corpus.offsets[record + 1] - first - out.length + 1
    words, products = out.words[first:], out.weights[first:]
    for p in range(count):
        products[p] = 1
    for step in range(out.length):
        letters, factors = corpus.codes[first + step :], corpus.surprise[first + step :]
        for p in range(count):
            words[p] = 4 * words[p] + (letters[p] & 3)
            products[p] *= factors[p] if letters[p] < 4 else np.float32(0)


@parallel
def _tally(
    index: int, offsets: np.ndarray, halves: _Halves, gaps: np.ndarray, out: np.ndarray
) -> None:
    tallies, apart = out[index], halves.length + gaps[index]
    for record in range(len(offsets) - 1):
        for p in range(offsets[record], offsets[record + 1] - apart):
            left, right = np.uint64(p), np.uint64(p + apart)
            weight = halves.weights[left] * halves.weights[right]
            word = np.uint64(halves.words[left] << 2 * halves.length | halves.words[right])
            tallies[word, 0] += weight > 0
            tallies[word, 1] += weight
