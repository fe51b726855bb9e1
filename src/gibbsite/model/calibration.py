"""Corrections that make the background expect each short word as often as it occurs.

Its parts are fitted one by one, and together they count some things twice. A run of A, say, is
expected by the Markov chain, by the local composition and by the repeat model. Words that repeat
nothing then seem rare, and on megabases any of them would pass for a motif.

Under a true background, the inverse probabilities of a word's last letter sum to the number of its
contexts. Each word's surprise is rescaled until they do.
"""

import numpy as np

from gibbsite.compiled.jit import helper, parallel
from gibbsite.compiled.memory import scratch
from gibbsite.model.corpus import Corpus, CorpusArrays
from gibbsite.model.markov import record_at

_LETTERS_FOR_ORDER = {3: 192_000, 4: 4e6, 5: 16e6}  # a higher one would absorb short motifs
_FIRMNESS = 100  # pseudo-contexts that hold a correction near 1
_TASK, _STEP = 1 << 17, 4096  # letters


def order_for(corpus: Corpus) -> int:
    size = len(corpus.codes) * (corpus.letters == 4)
    return max((order for order, least in _LETTERS_FOR_ORDER.items() if size >= least), default=0)


def corrections(corpus: Corpus, length: int) -> np.ndarray:
    """A factor for the surprise of each word's last letter, and then one for no word."""
    words, size = corpus.letters**length, len(corpus.codes)
    span = max(_TASK, 16 * words)
    parts = np.zeros((-(-size // span), words + 8, 2))  # a cache line apart
    _tally(len(parts), corpus.arrays, length, span, parts, work=3 * size)
    seen, surprise = parts.sum(axis=0)[:words].reshape(-1, corpus.letters, 2).transpose(2, 0, 1)
    factors = (seen.sum(axis=1, keepdims=True) + _FIRMNESS) / (
        surprise / corpus.frequencies + _FIRMNESS
    )
    return np.append(factors, 1).astype(np.float32)


def correct(corpus: Corpus, factors: np.ndarray) -> None:
    """Rescale the corpus's surprises in place."""
    length = round(np.log(len(factors) - 1) / np.log(corpus.letters))
    _correct(
        -(-len(corpus.codes) // _STEP), corpus.arrays, length, factors, work=2 * len(corpus.codes)
    )


@helper
def _spell_words(corpus: CorpusArrays, length: int, low: int, out: np.ndarray) -> None:
    """The word that ends at each position from `low` on, or one past the last if there is none."""
    none, skipped = np.int32(corpus.letters**length), min(max(length - 1 - low, 0), len(out))
    words, unknown = out[skipped:], scratch(_STEP, np.bool_)
    out[:], unknown[:] = 0, False
    for back in range(length if len(words) else 0):
        codes, unit = corpus.codes[low + skipped - back :], np.int32(corpus.letters**back)
        for p in range(len(words)):
            words[p] += unit * np.int32(codes[p])
            unknown[p] |= codes[p] == corpus.letters
    for p in range(len(words)):
        words[p] = none if unknown[p] else words[p]
    for first in corpus.offsets[record_at(corpus.offsets, low) :]:
        if first >= low + len(out):
            break
        out[max(first - low, 0) : max(first + length - 1 - low, 0)] = none


@parallel
def _tally(task: int, corpus: CorpusArrays, length: int, span: int, parts: np.ndarray) -> None:
    words = scratch(_STEP, np.int32)
    sums = parts[task]
    end = min((task + 1) * span, len(corpus.codes))
    for low in range(task * span, end, _STEP):
        surprise = corpus.surprise[low : min(low + _STEP, end)]
        _spell_words(corpus, length, low, words[: len(surprise)])
        for p in range(len(surprise)):
            sums[np.uint64(words[p]), 0] += 1
            sums[np.uint64(words[p]), 1] += surprise[p]


@parallel
def _correct(task: int, corpus: CorpusArrays, length: int, factors: np.ndarray) -> None:
    words, surprise = scratch(_STEP, np.int32), corpus.surprise[task * _STEP : (task + 1) * _STEP]
    _spell_words(corpus, length, task * _STEP, words[: len(surprise)])
    for p in range(len(surprise)):
        surprise[p] *= factors[np.uint64(words[p])]
