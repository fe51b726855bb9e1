"""Motifs of two blocks with a variable gap, in the place of the fixed ones that they explain.

A proposal is a set of sites: of a motif cut at its weakest columns, of two motifs that are
neighbours, or of a motif and a word that is common beside it. It climbs as any
candidate does. It is kept if it has more evidence than what it takes from the catalogue.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gibbsite.discovery.blocks import (
    NARROWEST,
    Paired,
    shaped,
    split,
    weakest_run,
    with_flank_words,
)
from gibbsite.discovery.claims import BANNED, FOR_GOOD
from gibbsite.discovery.entries import Entry, entries_for
from gibbsite.discovery.problem import Problem
from gibbsite.discovery.search import Field, climb
from gibbsite.discovery.tuning import TUNING
from gibbsite.limits import MAX_GAP
from gibbsite.model.places import GAPS
from gibbsite.model.similarity import all_overlaps, departures
from gibbsite.sample.shortlist import gaps_in
from gibbsite.sample.surroundings import Sites, typical_windows
from gibbsite.sample.tallies import Tallies
from gibbsite.sequences import positions_in

_ROUNDS, _FEWEST, _SOFTNESS = 3, 5, 0.2
_RANK = FOR_GOOD - 1


class _Proposal(NamedTuple):
    parents: tuple[int, ...]  # the entries that it would replace
    sites: Paired


def with_joins(
    problem: Problem, entries: list[Entry], claims: np.ndarray, rng: np.random.Generator
) -> list[Entry]:
    """A join claims its sites for good."""
    proposals = [each for each in _proposals(problem, entries) if len(each.sites.gaps) >= _FEWEST]
    if not proposals:
        return entries
    problem, closed = problem.widened(), claims * (claims == BANNED)
    standing, joins = dict(enumerate(entries)), list[Entry]()
    for (parents, sites), field in _climbed(problem, proposals, entries, closed, rng):
        if not standing.keys() >= set(parents):
            continue
        covered = np.zeros(len(claims), np.bool_)
        covered[positions_in(sites.starts, sum(sites.widths) + sites.gaps)] = True
        shares = {n: 1.0 if n in parents else _share(e, covered) for n, e in standing.items()}
        cost = sum(share * _evidence(standing[n]) for n, share in shares.items())
        taken = [_share(join, covered) for join in joins]
        cost += sum(share * _evidence(join) for share, join in zip(taken, joins, strict=True))
        if max(taken, default=0) >= 0.5 or field.evidence[0] < cost + TUNING.join_gain:
            continue
        if problem.contrast:
            field = field._replace(scores=np.array([max(standing[n].score for n in parents)]))
        for join in entries_for(problem, field, closed.copy(), rng):
            if join.significant and _evidence(join) >= cost + TUNING.join_gain:
                joins.append(join)
                for each in claims, closed:
                    np.maximum.at(each, join.positions, FOR_GOOD)
                covered[:], covered[join.positions] = False, True
                standing = {
                    n: entry._replace(calls=entry.calls.select(~covered[entry.middles]))
                    for n, entry in standing.items()
                    if max(shares[n], _share(entry, covered)) < TUNING.absorbed
                }
    return joins + list(standing.values())


def _evidence(entry: Entry) -> float:
    return max(entry.finalist.verdict.evidence, 0)


def _share(entry: Entry, covered: np.ndarray) -> float:
    return covered[entry.middles].sum() / max(len(entry.calls.starts), 1)


def _proposals(problem: Problem, entries: list[Entry]) -> Iterator[_Proposal]:
    options, corpus = problem.options, problem.evidence
    if options.gap == "none" or options.textbook or (options.width and not options.gaps):
        return
    best = sorted(range(len(entries)), key=lambda n: entries[n].sort_key())
    best = [n for n in best if not entries[n].gapped and entries[n].finalist.rank]
    best = best[: TUNING.joined] if options.gaps else [n for n in best if entries[n].significant]
    if not options.gaps and (not best or corpus.alphabet_size > 4):
        return
    sites, counts = [entries[n].sites_in(corpus) for n in best], [entries[n].counts for n in best]
    wide = [n for n, own in enumerate(counts) if len(own) >= 2 * NARROWEST]
    for n in wide if options.gaps else _worth_cutting(problem, counts, wide):
        yield _Proposal((best[n],), split(sites[n], counts[n]))
    for a, b, paired in _neighbours(sites):
        yield _Proposal((best[a], best[b]), paired)
    if options.gaps:
        flanked = with_flank_words(corpus, sites, *options.gaps, share=0)
    else:
        flanked = with_flank_words(corpus, sites[:1], *TUNING.flank_gaps, share=TUNING.side_by_side)
    for n, paired in flanked:
        yield _Proposal((best[n],), paired)


def _worth_cutting(problem: Problem, counts: list[np.ndarray], wide: list[int]) -> Iterator[int]:
    """The best if it has a spacer, and any that holds another, or has both halves in others."""
    cells = [departures(own, problem.evidence.frequencies) for own in counts]
    energies = np.array([(own**2).sum() for own in cells])
    for n in wide:
        first, end = weakest_run(counts[n])
        if not _has_two_blocks(problem, counts[n], first, end, blurred=n == 0):
            continue
        parts = [cells[n][:first], cells[n][end:], cells[n]]
        held = all_overlaps(parts, cells, problem.evidence.strands).containment >= TUNING.twin
        held[:, n] = False
        if (
            (n == 0 and end - first > 2)
            or held[:2].any(axis=1).all()
            or (held[2] & (energies < energies[n])).any()
        ):
            yield n


def _neighbours(alignments: list[Sites]) -> Iterator[tuple[int, int, Paired]]:
    """Two motifs that have a good part of their sites side by side, in one layout."""
    if len(alignments) < 2:
        return
    sites = Sites.joined(alignments)
    sizes, order = np.diff(sites.offsets), np.argsort(sites.starts, kind="stable")
    owners = np.repeat(np.arange(len(sizes)), sizes)[order]
    starts, reverse = sites.starts[order] >> 1, sites.starts[order] & 1
    gaps = np.diff(starts) - sites.widths[owners[:-1]]
    near = (
        (np.diff(sites.records[order]) == 0)
        & (np.diff(owners) != 0)
        & (gaps >= 0)
        & (gaps <= MAX_GAP)
    )
    # Each pair is read in the direction of its better motif.
    turned = np.where(owners[:-1] < owners[1:], reverse[:-1], reverse[1:])
    kinds = 2 * owners + reverse
    first, second = (
        np.where(turned, b ^ 1, a) for a, b in ((kinds[:-1], kinds[1:]), (kinds[1:], kinds[:-1]))
    )
    layouts = np.where(near, first * 2 * len(sizes) + second, -1)
    for layout, count in zip(*np.unique(layouts[near], return_counts=True), strict=True):
        a, b = (int(kind) >> 1 for kind in divmod(layout, 2 * len(sizes)))
        if count >= TUNING.side_by_side * max(sizes[a], sizes[b]):
            at = np.flatnonzero(layouts == layout)
            yield (
                a,
                b,
                Paired(starts[at], turned[at] == 1, gaps[at], (sites.widths[a], sites.widths[b])),
            )


def _climbed(
    problem: Problem,
    proposals: list[_Proposal],
    entries: list[Entry],
    banned: np.ndarray,
    rng: np.random.Generator,
) -> list[tuple[_Proposal, Field]]:
    """Those that end with two real blocks and a gap that varies, best first.

    Unless gaps were asked for, two that differ by one letter are left as two motifs.
    """
    found, frequencies = list[tuple[_Proposal, Field]](), problem.evidence.frequencies
    reaches = [TUNING.gap_reach] * len(proposals)
    for round_ in range(_ROUNDS):
        early = round_ < _ROUNDS - 1
        motifs = Tallies.joined(
            *(shaped(problem, p.sites, r, early) for p, r in zip(proposals, reaches, strict=True))
        )
        if round_ == 0:  # the first sites were picked for their letters
            usual = motifs.counts.sum(axis=2, keepdims=True) * frequencies[:, None]
            motifs.counts[:] = np.rint(motifs.counts + _SOFTNESS * (usual - motifs.counts))
        field, lists, chances = climb(
            problem, motifs, banned, np.full(motifs.size, _RANK, np.uint8), rng
        )
        offsets, windows = typical_windows(lists, chances.sites, np.arange(motifs.size))
        starts, gaps = lists.starts[windows], gaps_in(lists, motifs)[windows].astype(int)
        found, reaches = [], []
        for n in np.argsort(-field.scores, kind="stable"):
            own, column, motif = (
                slice(*offsets[n : n + 2]),
                motifs.spacers[n, 0],
                field.select(np.array([n])),
            )
            sites = Paired(
                starts[own] >> 1,
                starts[own] & 1 == 1,
                gaps[own],
                (column, motifs.widths[n] - column),
            )
            reach = _reach(motif.motifs) if early and not problem.options.gaps else (2, 2)
            due = sum(_evidence(entries[parent]) for parent in proposals[n].parents)
            hopeful = motif.evidence[0] > due * (round_ + 1) / (_ROUNDS + 1) - TUNING.hope
            if (
                len(sites.gaps) >= _FEWEST
                and sum(reach) > 1
                and hopeful
                and _has_two_blocks(problem, motif.motifs.matrix(0), column, column, early)
            ):
                found.append((_Proposal(proposals[n].parents, sites), motif))
                reaches.append(reach if round_ else TUNING.gap_reach)
        if not (proposals := [proposal for proposal, _ in found]):
            break
    return found


def _reach(motif: Tallies) -> tuple[int, int]:
    """How far below and above the commonest gap lie others that stand out from chance.

    A block that also occurs alone finds some sort of partner at every gap.
    """
    _, least, most = motif.spacers[0]
    counts = motif.places[0, GAPS + least : GAPS + most + 1]
    level = np.median(counts)
    real = np.append(np.flatnonzero(counts > level + 4 * np.sqrt(level + 1)), counts.argmax())
    if (counts[real[:-1]] - level).sum() < (counts.max() - level) * (1 + TUNING.other_gaps):
        return 0, 0
    return int(real[-1] - real.min()), int(real.max() - real[-1])


def _has_two_blocks(
    problem: Problem, counts: np.ndarray, first: int, end: int, blurred: bool = False
) -> bool:
    """Whether the columns before `first`, and those from `end` on, each tell enough.

    One side may be `blurred`, as it is where one block was fitted to sites of several gaps.
    """
    frequencies = problem.evidence.frequencies
    chances = departures(counts, frequencies) + frequencies
    by_chance = (len(frequencies) - 1) / (2 * counts[0].sum() + 2 * len(frequencies))
    nats = (chances * np.log(chances / frequencies)).sum(axis=1) - by_chance
    weaker, stronger = sorted([nats[:first].sum(), nats[end:].sum()])
    faint, sharp = TUNING.block_information
    if problem.options.gaps:
        return bool(weaker >= faint)
    return bool((stronger if blurred else weaker) >= sharp)
