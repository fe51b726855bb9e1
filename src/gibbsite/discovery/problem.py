"""Sequences and options, posed as a problem: a model, and the evidence that it is fitted to."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from gibbsite.discovery.assumptions import (
    NO_FILES,
    Given,
    centred_prior,
    choose_background,
    choose_model,
)
from gibbsite.discovery.evidence import EVIDENCE_LETTERS, Selection, random_pieces, select_evidence
from gibbsite.discovery.options import FindOptions
from gibbsite.errors import InputError, OptionError
from gibbsite.limits import MAX_CHAIN_SITES
from gibbsite.model.background import Background
from gibbsite.model.corpus import Corpus, plain_corpus
from gibbsite.model.markov import fit_markov
from gibbsite.model.windows import ANR, SITE_MODELS, ZOOPS
from gibbsite.sample.state import Model
from gibbsite.sequences import Sequences


@dataclass(frozen=True, eq=False)
class Problem:
    options: FindOptions
    everything: Corpus  # the whole input. It is put under the background once that is `settled`.
    selection: Selection
    background: Background
    model: Model
    narrowest: int
    widest: int
    control: Corpus | None = None  # a bounded random part of it

    @cached_property
    def evidence(self) -> Corpus:
        """A bounded random part of the input, with each shared stretch once."""
        starts, lengths, copies = self.selection
        part = self.everything.stretches(starts, lengths)
        return (part if len(part.surprise) else part.under(self.background)).masking(copies)

    @property
    def longest_piece(self) -> int:
        """Where a stretch must hold at most one site, longer records are cut."""
        if self.everything.letters == 4:
            return 200 if self.options.model == "anr" else 1000
        return 2 * self.widest + 40 if self.options.model == "anr" else 5000

    @cached_property
    def site_model(self) -> int:
        """The one that the evidence follows: a piece of a record need not hold its one site."""
        asked = SITE_MODELS[self.options.model]
        return asked if asked == ANR or self.selection.has_whole_records(self.everything) else ZOOPS

    def model_for(self, corpus: Corpus, site_model: int) -> Model:
        """The model, with the parts that depend on the records at hand."""
        composition = np.bincount(self.model.classes, corpus.composition).astype(np.int64)
        model = self.model._replace(composition=composition)
        if site_model == ANR:  # about one site in a record, or in a kilobase
            spacing = min(float(corpus.lengths.mean()), 1e3)
            model = model._replace(rate_hits=1.0, rate_misses=spacing)
        return model

    def settled(self, outside: Corpus | None) -> Self:
        """With the default background fitted anew to the letters `outside` a motif's sites.

        Fitted to them all, a Markov chain takes up some of the motif, whose sites then seem less
        probable than they are.
        """
        background, order = self.background, self.background.markov.order
        if outside is not None and background.adaptive and self.control is None and order:
            markov = fit_markov(
                outside.codes, outside.offsets, outside.letters, order, outside.strands
            )
            background = background._replace(markov=markov)
        model = self.model._replace(frequencies=background.markov.frequencies)
        everything = self.everything.under(background)
        return replace(self, everything=everything, background=background, model=model)

    def erasing(self, starts: np.ndarray, width: int) -> Self:
        covered = np.zeros(len(self.everything.codes), np.bool_)
        for column in range(width):
            covered[column:][starts] = True
        return replace(self, everything=self.everything.masking(covered))


def pose(
    sequences: Sequences, control: Sequences | None, options: FindOptions, given: Given = NO_FILES
) -> Problem:
    narrowest, widest = options.widths(sequences.alphabet.is_nucleic)
    corpus = plain_corpus(sequences, sequences.alphabet.strands(options.strand))
    if options.start_prior == "centre":
        corpus = replace(corpus, start_prior=centred_prior(sequences), centred=True)
    elif given.start_prior:
        corpus = replace(corpus, start_prior=given.start_prior[0])

    selection = select_evidence(corpus, options, narrowest, widest)
    evidence = corpus.stretches(selection.starts, selection.lengths).masking(selection.copies)
    _check_size(evidence, options, narrowest)
    widest = min(widest, _widest_that_fits(evidence, narrowest))

    others = None if control is None else plain_corpus(control, corpus.strands)
    background = choose_background(options, given, evidence, others)
    corpus = replace(corpus, frequencies=background.markov.frequencies)
    model = choose_model(options, given, corpus)
    problem = Problem(options, corpus, selection, background, model, narrowest, widest)
    if others is None:
        return problem
    part = random_pieces(others, problem.longest_piece, EVIDENCE_LETTERS, options.seed)
    return replace(problem, control=part.under(background))


def _check_size(evidence: Corpus, options: FindOptions, narrowest: int) -> None:
    slots = len(evidence.codes) // narrowest if options.model == "anr" else len(evidence)
    if slots * options.chains > MAX_CHAIN_SITES:
        raise OptionError(
            f"{options.chains:,} chains with room for {slots:,} sites each are over the limit of "
            f"{MAX_CHAIN_SITES:,} in all; use fewer chains"
        )


def _widest_that_fits(evidence: Corpus, narrowest: int) -> int:
    """The length that nine in ten letters' runs of known letters reach.

    A width that much of the input cannot hold would silently leave that part out.
    """
    unknown = np.flatnonzero(evidence.codes == evidence.letters)
    begins = np.sort(np.concatenate([evidence.offsets[:-1], unknown + 1]))
    runs = np.sort(np.sort(np.concatenate([evidence.offsets[1:], unknown])) - begins)
    if runs.max(initial=0) < narrowest:
        raise InputError(f"no sequence has {narrowest} known letters in a row to hold a motif")
    return max(narrowest, int(runs[np.searchsorted(np.cumsum(runs), 0.1 * runs.sum())]))
