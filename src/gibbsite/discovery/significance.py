"""A motif's p-value, from Bayes factors.

A Bayes factor B averages over every matrix, width and site rate that the search could have found.
Without a motif its expectation is 1, so P(B >= b) <= 1 / b (Markov's inequality), however hard the
search looked. That needs the null to be true, so a motif has to beat three: the fitted background,
the highest-order Markov chain that the input supports, and each record shuffled with its pairs of
neighbouring letters kept. If there is a control, it must also be rarer there.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gibbsite.compiled.jit import parallel
from gibbsite.compiled.lanes import LANES, lanes, load, store
from gibbsite.compiled.memory import aligned, scratch
from gibbsite.discovery.arena import Arena
from gibbsite.discovery.contrast import log_p_against_control
from gibbsite.discovery.posterior import Posterior
from gibbsite.discovery.problem import Problem
from gibbsite.limits import MAX_LETTERS
from gibbsite.model.background import Background, surprise_of
from gibbsite.model.corpus import Corpus
from gibbsite.model.markov import Markov, fit_markov, supported_markov
from gibbsite.model.windows import ZOOPS, Windows, covered_by, record_length, windows_of
from gibbsite.motif import SIGNIFICANCE
from gibbsite.sample.chains import Chains
from gibbsite.sample.state import NO_MIRROR

_DRAW_WINDOWS = 10_000_000  # draws times windows: small inputs get more draws
_PAIRS = MAX_LETTERS + 1


class Verdict(NamedTuple):
    log_p: float
    in_control: bool  # whether only the control keeps the motif from being significant

    @property
    def significant(self) -> bool:
        return self.log_p <= math.log(SIGNIFICANCE)


def judge(problem: Problem, posterior: Posterior, rng: np.random.Generator) -> Verdict:
    arena = Arena(problem, len(problem.evidence.codes), rng)
    draws = int(np.clip(_DRAW_WINDOWS // arena.size, LANES, 256))
    counts = np.resize(posterior.counts, (draws, *posterior.mean.shape))
    distrust = problem.background.adaptive and problem.control is None
    log_p = -min(_log_bayes_factors(arena, counts, posterior.mirror, distrust))
    # The prior is shared among the widths and the two kinds of motif, and the level among motifs.
    tries = (problem.widest - problem.narrowest + 1) * problem.options.motifs
    if arena.corpus.strands == 2 and posterior.mirror != NO_MIRROR:
        tries *= 2  # any other motif has a reverse complement that is as good as itself
    alone = Verdict(min(0.0, math.log(tries) + log_p), False)
    if problem.control is None or alone.log_p == 0:
        return alone
    log_p = max(log_p, log_p_against_control(arena, problem.control, posterior))
    verdict = Verdict(min(0.0, math.log(tries) + log_p), False)
    return verdict._replace(in_control=alone.significant and not verdict.significant)


def _log_bayes_factors(
    arena: Arena, counts: np.ndarray, mirror: int, distrust: bool
) -> Iterator[float]:
    """Against each null in turn; against a Markov chain only if we `distrust` the background.

    Each is an importance-sampling estimate, with a proposal for each of `counts[draw]`. It sees
    only the neighbourhood of this motif, so it errs low, which is the safe side.
    """
    corpus, site_model, width = arena.corpus, arena.site_model, counts.shape[1]
    chains = Chains(arena.windows(width), arena.model, len(counts), arena.rng)
    chains.start_from(counts, mirror)
    chains.draw_frequencies()
    prior_over_proposal = chains.log_surpluses()

    def totals_under(surprise: np.ndarray | None) -> np.ndarray:
        if surprise is not None:
            chains.windows = windows_of(replace(corpus, surprise=surprise), width, site_model)
        chains.draw_starts()
        return chains.state.totals

    def estimate(totals: np.ndarray) -> float:
        logs = prior_over_proposal + np.log(totals).sum(axis=1).ravel()[: len(counts)]
        return float(np.logaddexp.reduce(logs) - math.log(len(logs)))

    yield estimate(totals_under(None))
    if distrust:
        # The motif's own sites inflate the words in them, so beside it the chain is fitted anew.
        null = supported_markov(corpus.codes, corpus.offsets, corpus.letters)
        outside = corpus.masking(covered_by(chains.starts[0], chains.windows, corpus))
        beside = fit_markov(outside.codes, corpus.offsets, corpus.letters, null.order, 1)
        surprise, null_surprise = _surprise_under(beside, corpus), _surprise_under(null, corpus)
        misfit = float(np.log(surprise / null_surprise).sum(dtype=np.float64))
        yield estimate(totals_under(surprise)) - misfit

    # Given its pairs, a record's likelihood ratio is its order-0 one over its shuffles' mean.
    totals, none = totals_under(np.ones_like(corpus.surprise)), float(site_model == ZOOPS)
    expected = aligned(totals.shape, np.float64)
    work = expected.size * chains.state.odds[0].size // 100
    _expect(len(corpus), chains.windows, chains.state.odds, expected, work=work)
    site_odds = chains.state.site_odds[:, None]
    yield estimate(totals * (none + site_odds) / (none + site_odds * expected))


def _surprise_under(markov: Markov, corpus: Corpus) -> np.ndarray:
    """Measured from the corpus's letter frequencies, as the odds are, and not from the chain's."""
    ratios = np.append(corpus.frequencies / markov.frequencies, 1).astype(np.float32)
    return surprise_of(Background(markov), corpus.codes, corpus.offsets) * ratios[corpus.codes]


@parallel
def _expect(record: int, windows: Windows, odds: np.ndarray, out: np.ndarray) -> None:
    """The mean product of odds over the windows of a record's shuffles.

    A window of a shuffle is taken to be a walk on the record's own Markov chain. A shuffle draws
    its pairs without replacement, which favours varied windows by about width / length; twice that
    is added.
    """
    width, letters = odds.shape[1:3]
    out[:, record] = 1
    if not windows.usable[record]:
        return
    pairs, singles = scratch((_PAIRS, _PAIRS), np.float32), scratch(_PAIRS, np.float32)
    pairs[:] = 0
    singles[:] = 0
    first, length = windows.bounds[record], record_length(windows, record)
    before = letters
    for letter in windows.letters[first : first + length]:
        pairs[before, letter] += 1
        singles[letter] += 1
        before = letter
    known = length - singles[letters]
    for a in range(letters):
        singles[a] /= known
    for a in range(letters):
        total = np.float32(1e-3)
        for x in range(letters):
            total += pairs[a, x]
        for x in range(letters):
            pairs[a, x] = (pairs[a, x] + 1e-3 * singles[x]) / total
    walks = scratch((2, MAX_LETTERS, LANES), np.float32)
    for group in range(len(odds)):
        mean = lanes(0, np.float64)
        for strand in range(windows.strands):
            product, norm = lanes(1 / windows.strands, np.float64), lanes(1, np.float32)
            for step in range(width):
                column, mass = width - 1 - step if strand else step, lanes(0, np.float32)
                for x in range(letters):
                    arriving = lanes(0 if step else singles[x], np.float32)
                    for a in range(letters if step else 0):
                        arriving += load(walks, (1 - step % 2, a)) * pairs[a, x]
                    arriving *= norm * load(odds, (group, column, 3 - x if strand else x))
                    store(walks, (step % 2, x), arriving)
                    mass += arriving
                product, norm = product * lanes(mass, np.float64), 1 / mass
            mean += product
        store(out, (group, record), mean * (1 + 2 * width / known))
