"""Stretches that the input holds more than once: isoforms, shared promoters and transposons.

Each word is filed under the first place that has it. Wherever it occurs again, the two places are
compared outwards from the word, without gaps.
"""

from typing import NamedTuple

import numpy as np

from gibbsite.compiled.jit import helper, inline, parallel
from gibbsite.compiled.memory import atomic_add, atomic_max, scratch
from gibbsite.compiled.random import scramble
from gibbsite.model.corpus import Corpus, CorpusArrays
from gibbsite.model.markov import record_at
from gibbsite.sequences import Sequences, cut_offsets, positions_in

_BASE = np.uint64(0x9E3779B97F4A7C15)  # odd, so it has an inverse modulo 2**64
_INVERSE = np.uint64(pow(int(_BASE), -1, 2**64))
_WORD = 14  # bases: rare by chance, yet common to copies that differ in a fifth of their letters
_MATCH, _MISMATCH, _DROP = 2, -3, 20  # so a stretch gains if two thirds of its letters match
_PART = 4096
_LISTED = 32  # the new letters in a copy that `matches` lists
_ALL_WORDS = 1 << 20  # letters. Above this a hash picks some words; a copy has many.
_LAST = 2**31 - 1


class Copies(NamedTuple):
    codes: np.ndarray  # the corpus's, with every later copy made unknown
    matches: np.ndarray  # [copy, 4]: start, length, its source's start, and 1 if that is reversed
    fresh: np.ndarray  # [record]: its letters that are in no copy


class _Index(NamedTuple):
    edges: np.ndarray  # of the parts of records that are tasks
    firsts: np.ndarray  # [hash]: `_LAST` less twice the word's first end, less 1 if reversed
    word: int
    skipping: np.uint64  # a word is filed if its hash has none of these bits
    least: int  # the score of a copy
    mismatch: int


def later_copies(corpus: Corpus, length: int) -> Copies:
    """Those that match an earlier stretch, on any strand, as well as `length` equal letters would.

    A shorter record must match whole. Proteins must match exactly: homology is their signal.
    """
    size, edges = len(corpus.codes), cut_offsets(corpus.offsets, _PART)
    sparsity = min((size // _ALL_WORDS).bit_length(), 3)
    firsts = np.zeros(1 << (2 * size >> sparsity).bit_length(), np.int32)
    word, mismatch = (
        (min(_WORD, length), _MISMATCH) if corpus.alphabet_size == 4 else (length, -_DROP)
    )
    index = _Index(edges, firsts, word, np.uint64(2**sparsity - 1), _MATCH * length, mismatch)
    _file_words(len(edges) - 1, corpus.arrays, index, work=5 * size)
    matches = np.empty((size // _LISTED, 4), np.int32)
    copies = Copies(np.empty_like(corpus.codes), matches, corpus.lengths.copy())
    count = np.zeros(1, np.int64)
    _match(len(edges) - 1, corpus.arrays, index, copies, count, work=5 * size)
    _hide_short_copies(corpus, length, copies)
    matches = copies.matches[: count[0]]
    return copies._replace(matches=matches[np.argsort(matches[:, 0])])


def _hide_short_copies(corpus: Corpus, length: int, copies: Copies) -> None:
    """A short record has few words or only one, which another may have crowded out of the index."""
    if len(short := np.flatnonzero(corpus.lengths <= length)):
        prints = fingerprints(corpus, corpus.strands).min(axis=1)[short]
        again = np.delete(short, np.unique(prints, return_index=True)[1])
        places = positions_in(corpus.offsets[again], corpus.lengths[again])
        copies.codes[places], copies.fresh[again] = corpus.alphabet_size, 0


def fingerprints(data: Sequences | Corpus, strands: int) -> np.ndarray:
    """`[record, 2]`: a hash of its letters, and one of its reverse complement's if it has one."""
    prints = np.empty((len(data), 2), np.uint64)
    _hash(len(data), data.codes, data.offsets, prints, work=2 * len(data.codes))
    return prints if strands == 2 else prints[:, [0, 0]]


@parallel
def _hash(record: int, codes: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    text = codes[offsets[record] : offsets[record + 1]]
    forward = reverse = np.uint64(1)
    for p in range(len(text)):
        mirrored = text[len(text) - 1 - p]
        forward = (forward ^ forward >> np.uint64(32)) * _BASE + np.uint64(text[p])
        reverse = (reverse ^ reverse >> np.uint64(32)) * _BASE
        reverse += np.uint64(mirrored ^ 3 * (mirrored < 4))
    out[record, 0], out[record, 1] = scramble(forward), scramble(reverse)


@helper
def _hash_words(part: int, corpus: CorpusArrays, index: _Index, out: np.ndarray) -> int:
    """Roll a hash along each strand. Writes rows of a bucket and an end, and counts them."""
    codes, first, end = corpus.codes, index.edges[part], index.edges[part + 1]
    one, four, mask = np.uint64(1), np.uint64(4), np.uint64(len(index.firsts) - 1)
    span, forward, reverse = min(index.word, end - first), np.uint64(0), np.uint64(0)
    skipping = index.skipping if _MATCH * (end - first) > 2 * index.least else np.uint64(0)
    power, run, count = one, 0, 0
    for p in range(first, end):
        if codes[p] == corpus.alphabet_size:
            forward, reverse, power, run = np.uint64(0), np.uint64(0), one, 0
            continue
        forward = forward * _BASE + np.uint64(codes[p]) + one
        reverse += power * (four - np.uint64(codes[p]))
        if run == span:
            forward -= power * (np.uint64(codes[p - span]) + one)
            reverse = (reverse - (four - np.uint64(codes[p - span]))) * _INVERSE
        else:
            power, run = power * _BASE, run + 1
        flipped = (corpus.strands == 2) & (reverse < forward)
        key = scramble(reverse if flipped else forward)
        out[np.uint64(count), 0] = (key >> np.uint64(8)) & mask
        out[np.uint64(count), 1] = 2 * p + flipped
        count += (run == span) & (key & skipping == 0)
    return count


@parallel
def _file_words(part: int, corpus: CorpusArrays, index: _Index) -> None:
    words = scratch((_PART, 2), np.int32)
    for row in range(_hash_words(part, corpus, index, words)):
        if index.firsts[words[row, 0]] < _LAST - words[row, 1]:
            atomic_max(index.firsts, words[row, 0], _LAST - words[row, 1])


@parallel
def _match(part: int, corpus: CorpusArrays, index: _Index, out: Copies, count: np.ndarray) -> None:
    low, high, words = index.edges[part], index.edges[part + 1], scratch((_PART, 2), np.int32)
    found, span, done = _hash_words(part, corpus, index, words), min(index.word, high - low), low
    for p in range(low, high):
        out.codes[p] = corpus.codes[p]
    for row in range(found):  # on its own, so that the cache misses overlap
        words[row, 0] = _LAST - index.firsts[words[row, 0]]
    for row in range(found):
        end, source = words[row, 1] >> 1, words[row, 0] >> 1
        if source == end or end < done:
            continue
        step = -1 if (words[row, 0] ^ words[row, 1]) & 1 else 1
        source -= (span - 1) * (step < 0)  # the letter that pairs with the word's last
        if source < 0 or not _pair_up(corpus, end, source, step):
            continue
        left, gained = _extend(corpus, index, end, source, -1, step, end + 1 - low)
        if left < span:  # two words with one hash
            continue
        right, more = _extend(corpus, index, end, source, 1, step, high - end)
        start, length, score = end + 1 - left, left + right - 1, gained + more - _MATCH
        origin = source + 1 - (left if step > 0 else right)
        if score >= min(index.least, _MATCH * (high - low)) and origin < start:
            record = record_at(corpus.offsets, origin)
            if score < index.least and corpus.offsets[record + 1] - corpus.offsets[record] > length:
                continue
            out.codes[start : start + length] = corpus.alphabet_size
            added, done = start + length - max(start, done), start + length
            atomic_add(out.fresh, record_at(corpus.offsets, low), -added)
            if added >= _LISTED:
                match = out.matches[atomic_add(count, 0, 1)]
                match[0], match[1], match[2], match[3] = start, length, origin, step < 0


@inline
def _pair_up(corpus: CorpusArrays, here: int, there: int, step: int) -> bool:
    letter, other = corpus.codes[np.uint64(here)], corpus.codes[np.uint64(there)]
    return letter < corpus.alphabet_size and letter == (other if step > 0 else 3 - other)


@helper
def _extend(
    corpus: CorpusArrays, index: _Index, here: int, there: int, way: int, step: int, most: int
) -> tuple[int, int]:
    """The length and the score of the best run of pairs from these two places on."""
    most = min(most, len(corpus.codes) - there if way == step else there + 1)
    score = best = length = 0
    for k in range(most):
        same = _pair_up(corpus, here + k * way, there + k * way * step, step)
        score += _MATCH if same else index.mismatch
        if score > best:
            best, length = score, k + 1
        elif score <= best - _DROP:
            break
    return length, best
