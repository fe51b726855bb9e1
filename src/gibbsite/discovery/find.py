"""`find`: pose the problem, compile the catalogue of motifs, and name them."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gibbsite.compiled.threads import thread_count, using_threads
from gibbsite.discovery.arrangement import Arrangement
from gibbsite.discovery.catalogue import Catalogue, Entry
from gibbsite.discovery.control import arranged
from gibbsite.discovery.job import Job, JobReader
from gibbsite.discovery.problem import Problem, pose
from gibbsite.discovery.repeats import as_motifs
from gibbsite.discovery.result import FindResult, FoundMotif
from gibbsite.errors import InputError
from gibbsite.matching import closest
from gibbsite.provenance import Stopwatch
from gibbsite.read.jaspar import jaspar
from gibbsite.read.library import MotifSource
from gibbsite.read.sequences import SequenceSource
from gibbsite.sequences import gather, site_table

log = logging.getLogger(__name__)

_MATCHES = 3


def find(
    sequences: SequenceSource | None = None,
    *,
    control: SequenceSource | None = None,
    library: MotifSource | None = "auto",
    threads: int | None = None,
    progress: Callable[[float], None] | None = None,
    stage: Callable[[str], None] | None = None,
    **options: Any,
) -> FindResult:
    """Discover motifs.

    Args:
        sequences: A FASTA path, a list of strings, a mapping of names to strings, or Biopython
            records. Or give `genome`, with `annotation` and perhaps `genes`, or with `regions`.
            With `genes` and no genome, only the records of those names are taken.
        control: Sequences that a motif must be rarer in. For a gene list, by default the other
            genes' promoters.
        library: Known motifs to name the found ones by, afterwards; None or "none" for no names.
            By default, JASPAR CORE for DNA.
        threads: By default, the CPUs that this job may use. Results do not depend on it.
        progress: Called now and then with the share of the work that is done.
        stage: Called with a few words on what is going on, and on the motifs so far.
        **options: The fields of `FindOptions`, such as `motifs`, `width`, `model` and `seed`,
            and of `GenomeOptions`.
    """

    def report(share: float, words: str) -> None:
        if stage:
            stage(words)
        if progress:
            progress(share)

    with using_threads(threads):
        return run_job(JobReader(control, library, **options).one(sequences), report)


def run_job(job: Job, report: Callable[[float, str], None] = lambda *_: None) -> FindResult:
    clock = Stopwatch(job.run["timings"])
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
    with clock("matching"):
        if library := jaspar() if job.library is None else job.library:
            matches = closest(motifs, library, _MATCHES)
            motifs = [replace(m, matches=found) for m, found in zip(motifs, matches, strict=True)]
    if job.regions:
        motifs = [replace(motif, sites=job.regions.place(motif.sites)) for motif in motifs]
    run = job.run | {
        "threads": thread_count(),
        "alphabet": job.sequences.alphabet.name,
        "strands": problem.everything.strands,
        "background_order": problem.word_length - 1,
        "timings": clock.seconds,
    }
    return FindResult(
        motifs, job.sequences, job.regions, run, as_motifs(repeats, job.sequences.alphabet)
    )


def _pose(job: Job) -> tuple[Arrangement, Problem]:
    records, control = arranged(job, job.sequences.alphabet.strands(job.options.strand))
    given, landmarks, order = job.given, None, records.order
    if given.start_prior:
        stretches = job.sequences.offsets[order], records.arranged.lengths
        given = given._replace(start_prior=(gather(given.start_prior[0], *stretches),))
    if job.regions:
        name = "gene start" if job.regions.kind == "gene" else "summit"
        landmarks = {name: job.regions.anchors[order]}
    return records, pose(records.arranged, control, job.options, given, landmarks)


def _report(name: str, entry: Entry, records: Arrangement, problem: Problem) -> FoundMotif:
    (posterior, verdict, place, *_), calls = entry
    sequences, width = records.given, len(posterior.mean)
    starts, reverse = records.sites_as_given(calls.starts, calls.reverse, width)
    order = np.argsort(starts, kind="stable")
    places = starts[order], width, reverse[order]
    sites = site_table(name, sequences, *places, probability=calls.probabilities[order])
    motif = FoundMotif(
        id=name,
        probabilities=posterior.mean,
        alphabet=sequences.alphabet,
        site_count=len(sites),
        score=entry.score,
        log10_p=verdict.log_p / math.log(10),
        in_control=verdict.in_control,
        palindromic=bool(posterior.draws.mirrors[0] >= 0),
        interval=posterior.interval,
        bits_interval=posterior.bits_interval,
        background=posterior.background,
        sites=sites,
        convergence=posterior.convergence,
        expected_sites=calls.expected,
        sequence_share=len(np.unique(sites.stored["sequence"].index)) / len(sequences),
        place=records.place_as_given(place, width, len(problem.anchors) == 1),
        forward_only=problem.everything.strands == 1,
    )
    # Show the strand that most sites are on: in transcripts or promoters, it may be the only one.
    return motif.reverse_complement() if 2 * reverse.sum() > len(sites) else motif
