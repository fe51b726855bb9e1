"""One set of sequences: pose the problem, compile the catalogue, and report its entries."""

import logging
import math

import numpy as np

from gibbsite.discovery.arrangement import Arrangement
from gibbsite.discovery.catalogue import Catalogue, Report
from gibbsite.discovery.control import arranged
from gibbsite.discovery.entries import Entry
from gibbsite.discovery.job import Job
from gibbsite.discovery.problem import Problem, pose
from gibbsite.discovery.repeats import as_motifs
from gibbsite.discovery.result import Discovered, FoundMotif
from gibbsite.discovery.sites import site_fields
from gibbsite.discovery.spacing import Placed, pairs_among
from gibbsite.errors import InputError
from gibbsite.provenance import Stopwatch
from gibbsite.sequences import gather

log = logging.getLogger(__name__)


def discover(job: Job, clock: Stopwatch, report: Report) -> Discovered:
    with clock("background"):
        report(0.02, "Fitting the background")
        records, problem = _pose(job)
    catalogue = Catalogue(problem, clock, report)
    entries, repeats = catalogue.compile()
    if not entries:
        raise InputError("no window may hold a site: the start prior rules them all out")
    if len(entries) < catalogue.least:
        log.info(
            f"Found only {len(entries)} of {catalogue.least} motifs: further searches of the "
            "letters that are left gave no new one."
        )
    motifs = [_report(f"motif_{rank}", e, records, problem) for rank, e in enumerate(entries, 1)]
    if job.options.init == "random" and not (pooled := motifs[0].convergence.pooled).all():
        log.info(
            f"motif_1 sums up the {pooled.sum()} of {len(pooled)} chains that reached the best "
            "one's mode. The others ended elsewhere, and are left out."
        )
    repeated = as_motifs(repeats, job.inputs.sequences.alphabet)
    with clock("pairs"):
        real = [
            _placed(m, e, records, catalogue)
            for m, e in zip(motifs, entries, strict=True)
            if m.significant
        ]
        pairs = pairs_among(real, records.given)
    return Discovered(motifs, repeated, problem.word_length - 1, {}, pairs)


def _placed(motif: FoundMotif, entry: Entry, records: Arrangement, catalogue: Catalogue) -> Placed:
    starts, _ = records.sites_as_given(
        entry.calls.starts, entry.calls.reverse, len(entry.counts) + entry.calls.gaps
    )
    counted = catalogue.are_unique(entry.calls.starts[np.argsort(starts, kind="stable")])
    return Placed.of(motif.id, motif.sites.select(counted), len(records.given))


def _pose(job: Job) -> tuple[Arrangement, Problem]:
    records, control = arranged(job, job.inputs.sequences.alphabet.strands(job.options.strand))
    given, landmarks, order = job.given, None, records.order
    if given.start_prior:
        stretches = job.inputs.sequences.offsets[order], records.arranged.lengths
        given = given._replace(start_prior=(gather(given.start_prior[0], *stretches),))
    if regions := job.inputs.regions:
        name = "gene start" if regions.kind == "gene" else "summit"
        landmarks = {name: regions.anchors[order]}
    return records, pose(records.arranged, control, job.options, given, landmarks)


def _report(name: str, entry: Entry, records: Arrangement, problem: Problem) -> FoundMotif:
    (posterior, verdict, place, *_), calls = entry
    width, posterior = len(posterior.mean), posterior.with_spacer_columns()
    starts, reverse = records.sites_as_given(calls.starts, calls.reverse, width + calls.gaps)
    called = site_fields(name, records.given, calls._replace(starts=starts, reverse=reverse), width)
    if entry.finalist.control_share is not None:
        called["control_share"] = entry.finalist.control_share
    motif = FoundMotif(
        id=name,
        probabilities=posterior.mean,
        alphabet=records.given.alphabet,
        score=entry.score,
        log10_p=verdict.log_p / math.log(10),
        in_control=verdict.in_control,
        palindromic=bool(posterior.draws.symmetry_axes[0] >= 0),
        interval=posterior.interval,
        bits_interval=posterior.bits_interval,
        background=posterior.background,
        convergence=posterior.convergence,
        place=records.place_as_given(place, len(posterior.mean), len(problem.anchors) == 1),
        forward_only=problem.everything.strands == 1,
        spacer=posterior.spacer,
        **called,
    )
    # Show the strand that most sites are on: in transcripts or promoters, it may be the only one.
    return motif.reverse_complement() if 2 * reverse.sum() > len(reverse) else motif
