"""`find`: for each motif in turn, search, sample, judge, call its sites and erase them."""

import logging
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gibbsite.compiled.threads import thread_count, using_threads
from gibbsite.discovery.arena import Arena
from gibbsite.discovery.draws import run_chains
from gibbsite.discovery.job import Job, JobReader
from gibbsite.discovery.posterior import Posterior, summarise
from gibbsite.discovery.problem import Problem, pose
from gibbsite.discovery.result import FindResult, FoundMotif
from gibbsite.discovery.search import TWIN, Candidate, Search
from gibbsite.discovery.significance import Verdict, judge
from gibbsite.discovery.sites import Calls, call_sites
from gibbsite.errors import InputError
from gibbsite.matching import closest
from gibbsite.model.corpus import Corpus
from gibbsite.model.similarity import overlaps
from gibbsite.model.windows import SITE_MODELS, covered_by
from gibbsite.provenance import Stopwatch
from gibbsite.read.jaspar import jaspar
from gibbsite.read.library import MotifSource
from gibbsite.read.sequences import SequenceSource
from gibbsite.sequences import Sequences, site_table

log = logging.getLogger(__name__)

Progress = Callable[[float], None]
_MATCHES = 3
_SCORED_LETTERS = 300_000
_CLEAR_SCORE = 10


class _Finding(NamedTuple):
    posterior: Posterior
    verdict: Verdict
    calls: Calls


def find(
    sequences: SequenceSource | None = None,
    *,
    control: SequenceSource | None = None,
    library: MotifSource | None = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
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
        **options: The fields of `FindOptions`, such as `motifs`, `width`, `model` and `seed`,
            and of `GenomeOptions`.
    """
    with using_threads(threads):
        return run_job(JobReader(control, library, **options).one(sequences), progress)


def run_job(job: Job, progress: Progress | None = None) -> FindResult:
    clock = Stopwatch(job.run["timings"])
    with clock("background"):
        problem = pose(job.sequences, job.control, job.options, job.given)
    findings = list(_discover(problem, clock, progress or (lambda _: None)))
    if not findings:
        raise InputError("no window may hold a site: the start prior rules them all out")
    if len(findings) < job.options.motifs:
        log.info(
            f"Found only {len(findings)} of {job.options.motifs} motifs: no other is distinct."
        )
    findings.sort(key=lambda finding: -finding.posterior.convergence.scores.max())
    motifs = [_report(f"motif_{rank}", f, job.sequences) for rank, f in enumerate(findings, 1)]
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
        "background_order": problem.background.markov.order,
        "timings": clock.seconds,
    }
    return FindResult(motifs, job.sequences, job.regions, run)


def _discover(problem: Problem, clock: Stopwatch, progress: Progress) -> Iterator[_Finding]:
    options, strands = problem.options, problem.everything.strands
    rng = np.random.default_rng(options.seed)
    found: list[np.ndarray] = []
    # Erasing a chance motif would leave a pattern of its own, so `judged` lacks only real ones.
    judged, verdict = problem, Verdict(0.0, False)
    for turn in range(options.motifs + 2):  # a twin of an earlier motif is erased, not reported

        def advance(done: int, sweeps: int) -> None:
            progress((len(found) + 0.5 + 0.5 * done / sweeps) / options.motifs)

        arena, start = Arena(problem, _SCORED_LETTERS, rng), None
        if options.init == "seeded" or problem.narrowest < problem.widest:
            with clock("search"):
                start = Search(problem, arena, found).winner()
            if start is None:
                return
        if turn == 0:
            with clock("background"):
                problem = judged = problem.settled(_outside(start, arena))
                arena = Arena(problem, _SCORED_LETTERS, rng)
        with clock("sample"):
            draws = run_chains(problem, arena, start, advance)
            if draws is None:
                return
            posterior = summarise(draws, rng)
        with clock("sites"):
            calls = call_sites(problem.everything, SITE_MODELS[options.model], posterior, rng)
        matrix = posterior.mean - posterior.background
        if not np.any(overlaps(matrix, found, strands).containment >= TWIN):
            with clock("significance"):
                verdict = judge(judged, posterior, rng)
            yield _Finding(posterior, verdict, calls)
            found.append(matrix)
            if len(found) == options.motifs:
                return
        erased = problem.erasing(calls.likely, len(matrix))
        if verdict.significant or verdict.in_control:
            judged = erased if judged is problem else judged.erasing(calls.likely, len(matrix))
        problem = erased


def _outside(start: Candidate | None, arena: Arena) -> Corpus | None:
    """The arena without this motif's sites, unless it may be chance."""
    if start is None or start.score < _CLEAR_SCORE:
        return None
    chains = arena.climb(start.counts[None], start.mirror, sweeps=1)
    return arena.corpus.masking(covered_by(chains.starts[0], chains.windows, arena.corpus))


def _report(name: str, finding: _Finding, sequences: Sequences) -> FoundMotif:
    posterior, verdict, calls = finding
    places = calls.starts, len(posterior.mean), calls.reverse
    sites = site_table(name, sequences, *places, probability=calls.probabilities)
    motif = FoundMotif(
        id=name,
        probabilities=posterior.mean,
        alphabet=sequences.alphabet,
        site_count=len(sites),
        score=float(posterior.convergence.scores.max()),
        log10_p=verdict.log_p / math.log(10),
        in_control=verdict.in_control,
        palindromic=posterior.mirror >= 0,
        interval=posterior.interval,
        bits_interval=posterior.bits_interval,
        background=posterior.background,
        sites=sites,
        convergence=posterior.convergence,
    )
    # Show the strand that most sites are on: in transcripts or promoters, it may be the only one.
    return motif.reverse_complement() if 2 * calls.reverse.sum() > len(sites) else motif
