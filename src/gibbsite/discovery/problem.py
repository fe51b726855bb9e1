"""Sequences and options, posed as a problem: a model, and the evidence that it is fitted to."""

import logging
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
    word_length,
)
from gibbsite.discovery.contrast import Contrast
from gibbsite.discovery.control import Control
from gibbsite.discovery.options import CHAINS, FindOptions
from gibbsite.discovery.tuning import TUNING
from gibbsite.errors import InputError, OptionError
from gibbsite.limits import MAX_CHAIN_SITES, MAX_WIDTH
from gibbsite.model.background import Background, fitted_to, predict
from gibbsite.model.calibration import (
    Cells,
    correct,
    corrections,
    expect_initiators,
    pairs_by_place,
)
from gibbsite.model.corpus import Corpus, plain_corpus
from gibbsite.model.duplicates import later_copies
from gibbsite.model.pieces import LONGEST_PIECE, Pieces, pieces_of
from gibbsite.model.places import anchors_at
from gibbsite.model.windows import ANR, OOPS, SITE_MODELS, ZOOPS
from gibbsite.sample.state import Model
from gibbsite.sequences import Sequences

log = logging.getLogger(__name__)

_MANY_RECORDS = 1000  # from about here on, a motif may well be in few of them
_COPY_MARGIN = 10  # a copy is this much longer than the widest motif, so no site is taken for one


@dataclass(frozen=True, eq=False)
class Problem:
    options: FindOptions
    everything: Corpus  # the whole input, in which sites are called
    evidence: Corpus  # the same, with later copies of any stretch made unknown
    copies: np.ndarray  # what they match; see `Copies`
    background: Background
    priors: Model
    anchors: dict[str, np.ndarray]  # the points that positions may count from, in each record
    narrowest: int
    widest: int
    contrast: Contrast | None
    word_length: int  # of the words that the background gets right
    outside: Corpus | None = None  # the evidence less the dominant sites, if it was refitted

    @cached_property
    def site_model(self) -> int:
        """The one that chains follow: a piece of a record need not hold its one site."""
        asked = SITE_MODELS[self.options.model]
        return ZOOPS if asked == OOPS and self.evidence.lengths.max() > LONGEST_PIECE else asked

    @property
    def longest_piece(self) -> int:
        """Where a stretch must hold at most one site, longer records are cut."""
        nucleic, model = self.evidence.alphabet_size == 4, self.options.model
        if model == "anr":
            return 200 if nucleic else 2 * self.widest + 40
        return 1000 if nucleic and model == "auto" else LONGEST_PIECE

    @cached_property
    def searched(self) -> Pieces:
        """The evidence as the search sees it, with at most one site to a piece."""
        return self.lay_out(self.evidence, ZOOPS if self.site_model == ANR else self.site_model)

    @cached_property
    def sampled(self) -> Pieces:
        return self.lay_out(self.evidence, ANR) if self.site_model == ANR else self.searched

    @cached_property
    def sequences(self) -> int:
        """How many have any evidence."""
        records = self.searched.records[self.searched.runs.pieces]
        return int(np.count_nonzero(np.diff(records))) + 1

    @property
    def has_many_records(self) -> bool:
        """Then a motif's words recur and are counted, so random starts would add nothing."""
        return self.evidence.alphabet_size == 4 and len(self.evidence) > TUNING.many_records

    @property
    def may_have_families(self) -> bool:
        """Of repeats. In proteins homology is the signal."""
        nucleic = self.evidence.alphabet_size == 4
        return nucleic and TUNING.families and not self.options.all_evidence

    def lay_out(self, corpus: Corpus, site_model: int) -> Pieces:
        anchors = anchors_at(corpus.offsets, list(self.anchors.values()))
        longest = LONGEST_PIECE if site_model == ANR else self.longest_piece
        return pieces_of(corpus, longest, site_model, anchors, self.widest)

    def model_for(self, site_model: int) -> Model:
        """For shortlists, whose background is fixed."""
        model, lengths = self.priors._replace(sampled=False), self.evidence.lengths
        if site_model == ANR:  # about one site in a record, or in a kilobase
            return model._replace(rate_hits=1.0, rate_misses=min(float(lengths.mean()), 1e3))
        few = 1 / (1 + len(lengths) / _MANY_RECORDS)
        return model._replace(rate_hits=1 + (model.rate_hits - 1) * few)

    def sweeping_model(self, corpus: Corpus) -> Model:
        """For chains that sweep every window of `corpus`, and may re-estimate the background."""
        composition = np.bincount(self.priors.classes, corpus.composition).astype(np.int64)
        model = self.model_for(self.site_model)
        return model._replace(sampled=self.priors.sampled, composition=composition)

    def fitted_outside(self, sites: np.ndarray) -> Self:
        """With the default background fitted anew to the letters outside these positions.

        Fitted to them all, a Markov chain takes up some of a common motif, whose sites then seem
        less probable than they are.
        """
        fitted = self.background.adaptive and self.contrast is None and self.word_length > 1
        if not fitted or self.outside is not None:
            return self
        outside = self.evidence.masking(sites)
        self.calibrate(outside)
        return replace(self, outside=outside)  # and without the layouts of the old background

    def calibrate(self, source: Corpus) -> None:
        """Correct the background in place, to what `source` has."""
        anchors = anchors_at(source.offsets, list(self.anchors.values()))
        for cells in *pairs_by_place(source, anchors), Cells(self.word_length):
            correct(self.everything, cells, corrections(source, cells))
        if source.alphabet_size > 4:
            expect_initiators(self.everything)

    def widened(self) -> Self:
        """With room for two blocks and a gap."""
        wide = replace(self, widest=MAX_WIDTH)
        return wide.against(self.contrast.control) if self.contrast else wide

    def against(self, control: Control) -> Self:
        """With the control to compare motifs in."""
        ours, theirs = self.everything, control.corpus
        anchors = anchors_at(ours.offsets, list(self.anchors.values()))
        points = _plain_anchors(theirs.lengths)
        points["summit"] = points["centre"]
        if "gene start" in self.anchors:  # all promoters end equally far from it
            points["gene start"] = theirs.lengths - int(
                np.median(ours.lengths - self.anchors["gene start"])
            )
        origins = np.array([theirs.offsets[:-1] + points[name] for name in self.anchors], np.int64)
        likewise = anchors._replace(
            origins=origins.reshape(-1, len(theirs)) + anchors.lows[:, None]
        )
        contrast = Contrast(ours, control, (anchors, likewise), self.longest_piece, self.widest)
        return replace(self, contrast=contrast)


def pose(
    sequences: Sequences,
    control: Control | None,
    options: FindOptions,
    given: Given = NO_FILES,
    landmarks: dict[str, np.ndarray] | None = None,
) -> Problem:
    """`landmarks` has the anchor that a genome gives to each record, under its name."""
    narrowest, widest = options.widths(sequences.alphabet.is_nucleic)
    corpus = plain_corpus(sequences, sequences.alphabet.strands(options.strand))
    if options.start_prior == "centre":
        corpus = replace(corpus, start_prior=centred_prior(sequences), centred=True)
    elif given.start_prior:
        corpus = replace(corpus, start_prior=given.start_prior[0])
    if short := np.count_nonzero(corpus.lengths < narrowest):
        log.info(f"Skipped {short:,} sequences that are shorter than {narrowest} letters.")
    _check_size(corpus, options, narrowest)

    evidence, copies = _without_copies(corpus, options, narrowest, widest)
    if control is None:
        background = choose_background(options, given, evidence, None)
        background, rarity = fitted_to(background, corpus.codes, corpus.offsets)
        length = word_length(options, background, evidence)
    else:
        background, length = control.background, control.cells.length
        rarity, _ = predict(background, corpus.codes, corpus.offsets)
    corpus = replace(corpus, frequencies=background.markov.frequencies, rarity=rarity)
    evidence = replace(corpus, codes=evidence.codes)
    problem = Problem(
        options,
        corpus,
        evidence,
        copies,
        background,
        choose_model(options, given, corpus),
        _anchors(corpus, options, landmarks),
        narrowest,
        min(widest, _widest_that_fits(evidence, narrowest)),
        None,
        length,
    )
    if control is not None:
        correct(corpus, control.cells, control.factors)
        problem = problem.against(control)
        if unmatched := problem.contrast and problem.contrast.unmatched:
            if unmatched > TUNING.unlike * len(corpus) and background.adaptive:
                cells = Cells(2 if corpus.alphabet_size == 4 else 1)
                correct(corpus, cells, corrections(evidence, cells))
                problem = problem.against(control)
            log.info(
                f"{unmatched:,} sequences resemble no control in length and composition. "
                "For them it serves only as the background."
            )
    elif background.adaptive:
        problem.calibrate(evidence)
    return problem


def _without_copies(
    corpus: Corpus, options: FindOptions, narrowest: int, widest: int
) -> tuple[Corpus, np.ndarray]:
    whole = corpus, np.zeros((0, 4), np.int32)
    if options.all_evidence:
        return whole
    codes, matches, fresh = later_copies(corpus, widest + _COPY_MARGIN)
    # What is left of a copied record need not hold a site, as `oops` would have it.
    spent = (fresh < narrowest) | ((2 * fresh < corpus.lengths) & (options.model == "oops"))
    if spent.all():  # the input is one long repeat
        return whole
    if (share := 1 - fresh.sum() / len(codes)) >= 0.005:
        log.info(f"{share:.0%} of the input repeats other parts, and counts once as evidence.")
    if options.model == "oops":
        codes[np.repeat(spent, corpus.lengths)] = corpus.alphabet_size
    return replace(corpus, codes=codes), matches


def _plain_anchors(lengths: np.ndarray) -> dict[str, np.ndarray]:
    return {"start": np.zeros_like(lengths), "centre": lengths // 2, "end": lengths}


def _anchors(
    corpus: Corpus, options: FindOptions, landmarks: dict[str, np.ndarray] | None
) -> dict[str, np.ndarray]:
    points = _plain_anchors(corpus.lengths)
    if options.anchor == "none" or len(corpus.start_prior):
        return {}
    if options.anchor != "auto":
        return {options.anchor: points[options.anchor]}
    varied = np.ptp(np.quantile(corpus.lengths, [0.05, 0.95]))
    return landmarks or (points if varied else {"start": points["start"]})


def _check_size(corpus: Corpus, options: FindOptions, narrowest: int) -> None:
    room = len(corpus.codes) // narrowest if options.model == "anr" else len(corpus)
    chains = options.chains or CHAINS * options.textbook
    if room * chains > MAX_CHAIN_SITES and (options.textbook or chains > CHAINS):
        raise OptionError(
            f"{chains:,} chains with room for {room:,} sites each are over the limit of "
            f"{MAX_CHAIN_SITES:,} in all; use fewer chains"
        )


def _widest_that_fits(corpus: Corpus, narrowest: int) -> int:
    """The length that nine in ten letters' runs of known letters reach.

    A width that much of the input cannot hold would silently leave that part out.
    """
    pieces = pieces_of(corpus, LONGEST_PIECE, ZOOPS, anchors_at(corpus.offsets, []), 0)
    runs = np.sort(pieces.runs.ends - pieces.runs.begins)
    if runs.max(initial=0) < narrowest:
        raise InputError(f"no sequence has {narrowest} known letters in a row to hold a motif")
    return max(narrowest, int(runs[np.searchsorted(np.cumsum(runs), 0.1 * runs.sum())]))
