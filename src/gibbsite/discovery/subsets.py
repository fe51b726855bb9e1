"""Motifs that mark groups, or follow a score.

Each group, or each tail of the scores, is searched with all the other records as its control.
Their motifs are merged, and get sites in every record.
"""

import logging
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from gibbsite.compare.axes import Outcome, adjusted
from gibbsite.compare.strata import traits_of
from gibbsite.compiled.threads import thread_count, using_threads
from gibbsite.discovery.catalogue import Report
from gibbsite.discovery.claims import ranks_in_order
from gibbsite.discovery.discover import discover
from gibbsite.discovery.job import Job
from gibbsite.discovery.options import FEWEST_MOTIFS
from gibbsite.discovery.posterior import TALLIES
from gibbsite.discovery.problem import pose
from gibbsite.discovery.result import Discovered, FoundMotif
from gibbsite.discovery.sites import call_sites, site_fields
from gibbsite.discovery.tuning import TUNING
from gibbsite.errors import InputError
from gibbsite.genome.inputs import Inputs
from gibbsite.genome.regions import Regions
from gibbsite.limits import MAX_MOTIFS
from gibbsite.model.similarity import all_overlaps
from gibbsite.provenance import Stopwatch
from gibbsite.sample.tallies import Tallies
from gibbsite.scanning.enrichment import enrichment_of

log = logging.getLogger(__name__)

_RATE_STEPS = 3


def discover_along_table(job: Job, clock: Stopwatch, report: Report) -> Discovered:
    outcome, data = job.inputs.outcome, job.inputs.sequences
    assert outcome
    subsets = list(outcome.groups.items()) or _tails(
        outcome, traits_of(data.codes, data.offsets, data.alphabet.size)
    )
    with clock("search"), _only_warnings():
        found = _search_each(job, [records for _, records in subsets], report)
    motifs = [
        replace(motif, groups=(name,), log10_p=min(motif.log10_p + math.log10(len(subsets)), 0))
        for (name, _), own in zip(subsets, found, strict=True)
        for motif in (own.motifs if own else [])
    ]
    if not motifs:
        raise InputError("no group has room for a motif")
    strands = data.alphabet.strands(job.options.strand)
    with clock("sites"), _only_warnings():
        if outcome.scores is not None:
            motifs = _held_to_the_trend(motifs, job, strands)
        if len(outcome.groups) > 2:
            motifs += _depleted(motifs, job, strands)
        motifs, by_group = _merged(motifs, job, strands)
        report(0.9, f"Calling the sites of {len(motifs)} motifs")
        motifs = _with_sites_everywhere(motifs, job)
    first = next(filter(None, found))
    return Discovered(
        motifs, first.repeats, first.background_order, by_group if outcome.groups else {}
    )


def _tails(outcome: Outcome, traits: np.ndarray) -> list[tuple[str, np.ndarray]]:
    """Of several sizes, since a motif may be in a third of the records or in a hundredth."""
    assert outcome.scores is not None
    order = np.argsort(adjusted(outcome.scores, traits)[0], kind="stable")
    size, tails = len(order) // 3, list[tuple[str, np.ndarray]]()
    while not tails or size >= TUNING.smallest_tail:
        tails += [("high", np.sort(order[-size:])), ("low", np.sort(order[:size]))]
        size //= 5
    return tails


def _search_each(job: Job, subsets: list[np.ndarray], report: Report) -> list[Discovered | None]:
    """The first learns what all share. The others run side by side, as half of each is Python."""
    inputs, options, threads = job.inputs, replace(job.options, gap="none"), thread_count()
    workers = min(threads, len(subsets) - 1)

    def search(records: np.ndarray, threads: int = threads // workers) -> Discovered | None:
        regions = inputs.regions and Regions(
            [inputs.regions.rows[r] for r in records], inputs.regions.kind
        )
        described = {"all records": inputs.described["sequences"]}
        own = Inputs(inputs.sequences.select(records), regions, inputs.sequences, None, described)
        try:
            with using_threads(threads):
                return discover(
                    replace(job, inputs=own, options=options), Stopwatch(), lambda *_: None
                )
        except InputError:  # its few records are too short, or all unknown
            return None

    found = [search(subsets[0], threads)]
    pool = ThreadPoolExecutor(workers)
    try:
        for result in pool.map(search, subsets[1:]):
            found.append(result)
            report(0.9 * len(found) / len(subsets), f"Searched {len(found)} of {len(subsets)} sets")
    finally:
        pool.shutdown(cancel_futures=True)
    return found


@contextmanager
def _only_warnings() -> Iterator[None]:
    """Each subset would repeat the same notices."""
    logger = logging.getLogger("gibbsite.discovery")
    level = logger.level
    logger.setLevel(max(logger.getEffectiveLevel(), logging.WARNING))
    try:
        yield
    finally:
        logger.setLevel(level)


def _held_to_the_trend(motifs: list[FoundMotif], job: Job, strands: int) -> list[FoundMotif]:
    """A tail only proposes a motif. Its sites must follow the score over all the records."""
    trends = enrichment_of(motifs, job.inputs, strands, job.options.seed)
    rows, held = list(trends.select(np.argsort(trends.stored["motif"].index))), []
    for motif, row in zip(motifs, rows, strict=True):
        trend = row["log10_p_value"] + math.log10(TUNING.contrast_tries)
        trend *= (row["direction"],) == motif.groups
        held.append(replace(motif, log10_p=min(max(motif.log10_p, trend), 0)))
    return held


def _depleted(marking: list[FoundMotif], job: Job, strands: int) -> list[FoundMotif]:
    """The motifs of all the records that a group lacks, and that mark none.

    Such a one is hardly commoner in any other group than in the rest.
    """
    whole = Inputs(job.inputs.sequences, job.inputs.regions)
    pooled = replace(job, inputs=whole, options=replace(job.options, gap="none", motifs=None))
    common = [m for m in discover(pooled, Stopwatch(), lambda *_: None).motifs if m.significant]
    known = [motif for motif in marking if motif.significant]
    twins = all_overlaps(_cells(known), _cells(common), strands).likeness >= TUNING.twin
    if not (common := [motif for n, motif in enumerate(common) if not twins[:, n].any()]):
        return []
    rows, found = list(enrichment_of(common, job.inputs, strands, job.options.seed)), []
    for motif in common:
        row = next(row for row in rows if row["motif"] == motif.id)
        log10_p = row["log10_p_value"] + math.log10(TUNING.contrast_tries * len(rows) / len(common))
        lacking = replace(
            motif, groups=(f"not {row['group']}",), log10_p=max(motif.log10_p, log10_p)
        )
        found += [lacking] * (lacking.significant and row["direction"] == "depleted")
    return found


def _cells(motifs: list[FoundMotif]) -> list[np.ndarray]:
    return [motif.probabilities - motif.background for motif in motifs]


def _merged(
    motifs: list[FoundMotif], job: Job, strands: int
) -> tuple[list[FoundMotif], dict[str, list[str]]]:
    """The best of each set of twins, renumbered, and each group's motifs in its own order."""
    order = sorted(range(len(motifs)), key=lambda m: (not motifs[m].significant, -motifs[m].score))
    cells = _cells([motifs[m] for m in order])
    twins = all_overlaps(cells, cells, strands).likeness >= TUNING.twin
    np.fill_diagonal(twins, True)
    leaders: list[int] = []
    leader_of = {}
    for place, m in enumerate(order):
        leader = next((other for other in leaders if twins[other, place]), place)
        leaders += [place] * (leader == place)
        leader_of[m] = order[leader]
    firsts = {motif.groups[0]: leader_of[m] for m, motif in reversed(list(enumerate(motifs)))}
    wanted = set(firsts.values()) if job.inputs.outcome and job.inputs.outcome.groups else set()
    kept = [order[place] for place in leaders]
    kept = [
        m
        for n, m in enumerate(kept)
        if motifs[m].significant or m in wanted or n < (job.options.motifs or FEWEST_MOTIFS)
    ]
    ids = {m: f"motif_{n}" for n, m in enumerate(kept[: job.options.motifs or MAX_MOTIFS], 1)}
    by_group: dict[str, dict[str, bool]] = {}
    for m, motif in enumerate(motifs):
        if leader_of[m] in ids:
            by_group.setdefault(motif.groups[0], {}).setdefault(
                ids[leader_of[m]], motif.significant
            )
    merged = [
        replace(
            motifs[m],
            id=name,
            groups=tuple(g for g, own in by_group.items() if own.get(name)) or motifs[m].groups,
        )
        for m, name in ids.items()
    ]
    return merged, {group: list(own) for group, own in by_group.items()}


def _with_sites_everywhere(motifs: list[FoundMotif], job: Job) -> list[FoundMotif]:
    """Each matrix stays as it is. Its rate of sites is fitted to all the records."""
    data, rng = job.inputs.sequences, np.random.default_rng(job.options.seed)
    widest = max(motif.width for motif in motifs)
    options = replace(job.options, width=(min(m.width for m in motifs), widest), anchor="none")
    problem = replace(pose(data, None, options, job.given), widest=widest)
    sites, ranks = [motif.expected_sites for motif in motifs], ranks_in_order(len(motifs))
    for _ in range(_RATE_STEPS):
        counts = [
            np.rint(motif.probabilities * max(n, 1)) for motif, n in zip(motifs, sites, strict=True)
        ]
        draws = Tallies.of(counts, widest, data.alphabet.size).select(
            np.arange(len(motifs)).repeat(TALLIES)
        )
        calls = call_sites(problem, draws, np.zeros(len(data.codes), np.uint8), ranks, rng)
        sites = [max(own.expected, n) for own, n in zip(calls, sites, strict=True)]
    return [
        replace(motif, **site_fields(motif.id, data, own, motif.width))
        for motif, own in zip(motifs, calls, strict=True)
    ]
