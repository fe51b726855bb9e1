"""`find`: read the inputs, discover motifs, and name them."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from gibbsite.compiled.ahead import compiling_ahead
from gibbsite.compiled.threads import thread_count, using_threads
from gibbsite.discovery.catalogue import Report
from gibbsite.discovery.discover import discover
from gibbsite.discovery.job import Job, JobReader
from gibbsite.discovery.result import Findings
from gibbsite.discovery.subsets import discover_along_table
from gibbsite.matching import closest
from gibbsite.provenance import Stopwatch
from gibbsite.read.jaspar import jaspar
from gibbsite.read.library import MotifSource
from gibbsite.read.sequences import SequenceSource
from gibbsite.report.found import write_found

_MATCHES = 3


class FindResult(Findings):
    __doc__ = Findings.__doc__

    def write(self, folder: str | os.PathLike) -> None:
        """Write the files that `gibbsite find` writes."""
        write_found(self, folder)

    def _repr_html_(self) -> str:
        return "".join(
            f"<p><b>{m.id}</b>: {len(m.sites):,} sites, "
            f"{'' if m.significant else 'not '}significant</p>{m.logo()}"
            for m in self.motifs
        )

    def __repr__(self) -> str:
        return f"<FindResult {' '.join(motif.consensus for motif in self.motifs)}>"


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
            genes' promoters. With a genome or a gene list, it may be a file of regions or genes.
        library: Known motifs to name the found ones by, afterwards; None or "none" for no names.
            By default, JASPAR CORE for DNA.
        threads: By default, the CPUs that this job may use. Results do not depend on it.
        progress: Called now and then with the share of the work that is done.
        stage: Called with a few words on what is going on, and on the motifs so far.
        **options: The fields of `FindOptions`, such as `motifs`, `width`, `model` and `seed`,
            of `GenomeOptions`, and of `TableOptions`: `scores` or `groups`.
    """

    def report(share: float, words: str) -> None:
        if stage:
            stage(words)
        if progress:
            progress(share)

    with using_threads(threads):
        return run_job(JobReader(control, library, **options).one(sequences), report)


@compiling_ahead()
def run_job(job: Job, report: Report = lambda *_: None) -> FindResult:
    clock, inputs = Stopwatch(job.run["timings"]), job.inputs
    found = (discover_along_table if inputs.outcome else discover)(job, clock, report)
    motifs, library = found.motifs, jaspar() if job.library is None else job.library
    with clock("matching"):
        if library:
            matches = closest(motifs, library, _MATCHES)
            motifs = [replace(m, matches=own) for m, own in zip(motifs, matches, strict=True)]
    if inputs.regions:
        motifs = [replace(m, sites=inputs.regions.place(m.sites, symbols=True)) for m in motifs]
        motifs = [replace(m, sites=m.sites.with_last("gap")) for m in motifs]
    run = job.run | {
        "threads": thread_count(),
        "alphabet": inputs.sequences.alphabet.name,
        "strands": inputs.sequences.alphabet.strands(job.options.strand),
        "background_order": found.background_order,
        "timings": clock.seconds,
    }
    return FindResult(motifs, inputs, run, found.repeats, found.by_group, library, found.pairs)
