"""`find`: pose the problem, compile the catalogue of motifs, and name them."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gibbsite.compiled.threads import thread_count, using_threads
from gibbsite.discovery.catalogue import Catalogue, Entry
from gibbsite.discovery.job import Job, JobReader
from gibbsite.discovery.problem import pose
from gibbsite.discovery.repeats import as_motifs
from gibbsite.discovery.result import FindResult, FoundMotif
from gibbsite.errors import InputError
from gibbsite.matching import closest
from gibbsite.provenance import Stopwatch
from gibbsite.read.jaspar import jaspar
from gibbsite.read.library import MotifSource
from gibbsite.read.sequences import SequenceSource
from gibbsite.sequences import Sequences, site_table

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
        control: Sequences without the motif, to fit the background to. For a gene list, by
            default the other genes' promoters.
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
        problem = pose(job.sequences, job.control, job.options, job.given, job.regions)
    catalogue = Catalogue(problem, clock, report)
    entries, repeats = catalogue.compile()
    if not entries:
        raise InputError("no window may hold a site: the start prior rules them all out")
    if len(entries) < catalogue.least:
        log.info(f"Found only {len(entries)} of {catalogue.least} motifs: no other is distinct.")
    motifs = [_report(f"motif_{rank}", e, job.sequences) for rank, e in enumerate(entries, 1)]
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


def _report(name: str, entry: Entry, sequences: Sequences) -> FoundMotif:
    (posterior, verdict, place, _), calls = entry
    places = calls.starts, len(posterior.mean), calls.reverse
    sites = site_table(name, sequences, *places, probability=calls.probabilities)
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
        place=place,
    )
    # Show the strand that most sites are on: in transcripts or promoters, it may be the only one.
    return motif.reverse_complement() if 2 * calls.reverse.sum() > len(sites) else motif
