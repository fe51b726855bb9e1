"""What is learned from a control. For the promoters of all genes, that is done once."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gibbsite.compare.overlap import shared_records
from gibbsite.compare.strata import kinds_of, traits_of
from gibbsite.discovery.arrangement import Arrangement
from gibbsite.discovery.assumptions import NO_FILES, choose_background, word_length
from gibbsite.discovery.census import Shapes, counts_by_group
from gibbsite.discovery.job import Job
from gibbsite.discovery.options import FindOptions
from gibbsite.model.background import Background, fitted_to, predict
from gibbsite.model.calibration import Cells, correct, corrections
from gibbsite.model.corpus import Corpus, plain_corpus
from gibbsite.model.pieces import Pieces, pieces_of
from gibbsite.model.places import anchors_at
from gibbsite.model.windows import ZOOPS

_SMALL_PART = 0.1  # of the control: an input that is no more hardly sways what is learned from it


@dataclass(frozen=True, eq=False)
class Control:
    corpus: Corpus
    background: Background
    cells: Cells
    factors: np.ndarray  # the background's corrections
    kept: np.ndarray  # [record]: False for those of the input
    _layouts: dict[int, tuple[Pieces, np.ndarray]] = field(default_factory=dict)
    _censuses: dict[tuple, np.ndarray] = field(default_factory=dict)

    def laid_out(self, longest: int) -> tuple[Pieces, np.ndarray]:
        """Its pieces, and their traits."""
        if longest not in self._layouts:
            corpus = self.corpus
            pieces = pieces_of(corpus, longest, ZOOPS, anchors_at(corpus.offsets, []), 0)
            self._layouts[longest] = (
                pieces,
                traits_of(corpus.codes, pieces.edges, corpus.alphabet_size),
            )
        return self._layouts[longest]

    def usual_counts(self, shapes: Shapes, longest: int, traits: np.ndarray) -> np.ndarray:
        """How often pieces with these traits would have each word, by its records of like kind."""
        pieces, own = self.laid_out(longest)
        groups, theirs = np.split(kinds_of(np.vstack([own, traits]), len(own)), [len(own)])
        if (key := (longest, *(column.tobytes() for column in shapes))) not in self._censuses:
            self._censuses[key] = counts_by_group(pieces, shapes, groups)
        counts = self._censuses[key]
        wanted = np.bincount(theirs, traits[:, 0], len(counts))[: len(counts)]
        weights = wanted / np.maximum(np.bincount(groups, own[:, 0]), 1)
        return np.einsum("g,gc->c", weights.astype(np.float32), counts)


@dataclass
class _Memory:
    """Of the last control. Gene lists come one after another, with the same one."""

    key: Any = None
    records: Arrangement | None = None
    learned: Control | None = None


_last = _Memory()


def arranged(job: Job, strands: int) -> tuple[Arrangement, Control | None]:
    """The input, and the control without the input's records."""
    global _last
    options, inputs, roles = job.options, job.inputs, job.inputs.described
    directed = inputs.regions or job.given.start_prior or options.anchor in ("start", "end")
    turned = False if directed else None
    if inputs.control is None:
        return Arrangement.of(inputs.sequences, strands, turned), None
    digest = list(roles.values())[-1]["sha256"]
    key, memory = (digest, strands, turned, options.background, options.order), _last
    if memory.key != key or memory.records is None:
        theirs = Arrangement.of(inputs.control, strands, turned)
        memory = _Memory(key)
    else:
        theirs = memory.records
    ours, others = Arrangement.of(inputs.sequences, strands, theirs.turned), theirs.arranged
    shared = shared_records(ours.prints, theirs.prints, notice=inputs.noticing)
    if shared.all():
        return ours, None
    apart = 2 * shared.sum() < len(ours.order) or shared.mean() > _SMALL_PART
    if apart and "all records" not in roles:
        others = others.select(np.flatnonzero(~shared))
        return ours, learn(
            plain_corpus(others, strands), options, plain_corpus(ours.arranged, strands)
        )
    learned = memory.learned or learn(plain_corpus(others, strands), options)
    _last = _Memory(key, replace(theirs, given=others), learned)
    return ours, replace(learned, kept=~shared)


def learn(corpus: Corpus, options: FindOptions, unlike: Corpus | None = None) -> Control:
    """Composition varies as it does in `unlike`, an input that is no part of the control."""
    background = choose_background(options, NO_FILES, unlike or corpus, corpus)
    if unlike is None:
        background, rarity = fitted_to(background, corpus.codes, corpus.offsets)
    else:
        background, _ = fitted_to(background, unlike.codes, unlike.offsets)
        rarity, _ = predict(background, corpus.codes, corpus.offsets)
    corpus = replace(corpus, frequencies=background.markov.frequencies, rarity=rarity)
    cells = Cells(word_length(options, background, corpus))
    factors = corrections(corpus, cells) ** background.adaptive
    correct(corpus, cells, factors)
    return Control(corpus, background, cells, factors, np.ones(len(corpus), np.bool_))
