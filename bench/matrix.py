"""Every command, small and large: where does the time go, and does it grow in step with size?

Each case runs as a command and as a library call, and the quicker of two runs counts. Start-up is
what the command adds to the call on a tiny input. Words on the command line pick cases.
"""

import ast
import gzip
import logging
import os
import sys
import tempfile
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from common import GIBBSITE, seconds_of, timed, verdict

import gibbsite
from gibbsite.compiled import jit
from gibbsite.read.library import motifs_from
from gibbsite.read.records import read_records
from gibbsite.write.fasta import fasta
from gibbsite.write.stream import write_stream
from gibbsite.write.tables import tsv_chunks


class Case(NamedTuple):
    verb: str
    count: int
    length: int
    options: str = ""
    alphabet: str = "dna"
    motifs: int = 0  # from JASPAR; with none, the planted one
    gzip: bool = False

    def __str__(self):
        shape = f"{self.count:,} x {self.length:,} {self.alphabet}" if self.count else ""
        motifs = f"{self.motifs:,} motifs" if self.motifs else ""
        parts = shape, motifs, "gzip" * self.gzip, self.options and f"`{self.options}`"
        return f"{self.verb} {', '.join(filter(None, parts))}"


MODELS, SAMPLERS = ("oops", "zoops", "anr"), ("blocked", "collapsed")
CASES = [
    *(Case("find", count, 100) for count in (5, 5_000, 50_000, 500_000)),
    Case("find", 500_000, 20),
    Case("find", 50_000, 100, gzip=True),
    *(Case("find", 5, size, f"model={m}") for m in MODELS[1:] for size in (10**6, 10**7)),
    *(Case("find", count, 300, alphabet="protein") for count in (5, 500, 5_000, 50_000)),
    *(Case("find", 500, 300, f"model={m} sampler={s}") for m in MODELS for s in SAMPLERS),
    *(Case("find", 500, 300, f"width={w}", a) for a in ("dna", "protein") for w in (6, 50)),
    *(Case("scan", 5, size) for size in (20, 10**6, 10**7)),
    *(Case("scan", count, 100) for count in (50_000, 500_000)),
    Case("scan", 5, 10**7, gzip=True),
    *(Case("scan", 5, size, motifs=2000) for size in (10**5, 10**6)),
    *(Case("scan", 5, size, "p_value=0.01", motifs=30) for size in (10**6, 10**7)),
    Case("scan", 5, 10**6, "q_values=True", motifs=100),
    Case("scan", 50_000, 100, "best=True", motifs=100),
    Case("scan", 50_000, 300, alphabet="protein"),
    *(Case("enrich", count, 200, motifs=2000) for count in (5, 2_000, 20_000)),
    *(Case("promoters", 5, size) for size in (10**6, 10**7)),  # a gene in every 2,000 bases
    *(Case("align", 2, size, alphabet="protein") for size in (20, 300)),
    Case("align", 2, 3000),
    *(Case("match", 0, 0, motifs=count) for count in (200, 2000)),
    Case("convert", 0, 0, motifs=2000),
    *(Case("simulate", count, 100) for count in (50_000, 500_000)),
]


def write_inputs(case, scratch):
    """Returns the command's arguments."""
    size = {"sequences": case.count or 1, "length": case.length or 20}
    made = gibbsite.simulate(**size, alphabet=case.alphabet, seed=case.count)
    data, motifs, genes = (scratch / name for name in ("input.fa", "motifs.meme", "genes.bed"))
    text = "".join(fasta(made.sequences.items())).encode()
    data.write_bytes(gzip.compress(text, 1) if case.gzip else text)
    wide = [motif for motif in motifs_from("jaspar") if motif.width >= 7]
    gibbsite.write_motifs(wide[: case.motifs] or [made.motif], motifs)
    if case.verb == "promoters":
        places = [(n, at) for n in made.sequences.names for at in range(10, case.length, 2000)]
        genes.write_text("".join(f"{n} {at} {at + 999} {n}.{at} 0 +\n" for n, at in places))
    inputs = dict.fromkeys(("scan", "enrich"), (motifs, data))
    inputs |= dict.fromkeys(("match", "convert"), (motifs,))
    return (inputs | {"promoters": (data, genes), "simulate": ()}).get(case.verb, (data,))


def library_steps(case, inputs, options, out):
    """Functions that read, that read and compute, and that write. `scan` writes as it computes."""
    if case.verb == "scan":
        stream = partial(gibbsite.Scan, *inputs, **options)
        return (
            lambda: sum(1 for _ in read_records(inputs[1])),
            lambda: sum(map(len, stream())),
            lambda: stream().write(os.devnull),
        )
    call = partial(getattr(gibbsite, case.verb, gibbsite.read_motifs), *inputs, **options)
    result, nowhere = call(), partial(write_stream, os.devnull)
    read = {
        "match": lambda: gibbsite.read_motifs(*inputs),
        "convert": call,
        "promoters": call,
        "simulate": lambda: None,
    }.get(case.verb, lambda: gibbsite.read_sequences(inputs[-1]))
    write = {
        "enrich": lambda: nowhere(tsv_chunks(result)),
        "match": lambda: nowhere(tsv_chunks(result)),
        "convert": lambda: gibbsite.write_motifs(result, os.devnull),
        "promoters": lambda: nowhere(fasta(result.items())),
    }.get(case.verb, lambda: result.write(out))
    return read, call, write


def with_kernel_time(job):
    """The seconds that `job` takes, and those of them spent in parallel kernels."""
    spent, launch = [], jit.launch
    jit.launch = lambda *arguments: spent.append(seconds_of(lambda: launch(*arguments))[1])
    try:
        return seconds_of(job)[1], sum(spent)
    finally:
        jit.launch = launch


def measure(case, scratch, runs=2):
    inputs, out = write_inputs(case, scratch), scratch / case.verb
    words = dict(word.split("=") for word in case.options.split())
    if case.verb == "simulate":
        words = {"sequences": str(case.count), "length": str(case.length)}
    options = {
        name: text if text.islower() else ast.literal_eval(text) for name, text in words.items()
    }
    flags = [f"--{k.replace('_', '-')}" + f"={v}" * (v != "True") for k, v in words.items()]
    target = out if case.verb in ("find", "align", "simulate") else os.devnull
    command = min(timed([*GIBBSITE, case.verb, *inputs, *flags, "-o", target]) for _ in range(runs))
    steps = library_steps(case, inputs, options, out)
    (read, _), (call, kernels), (write, _) = (
        min(with_kernel_time(step) for _ in range(runs)) for step in steps
    )
    write = max(write - call, 0) if case.verb == "scan" else write
    return {
        "Command": command.wall,
        "Library": call + write,
        "Read": read,
        "Kernels": kernels,
        "Other": max(call - read - kernels, 0),
        "Write": write,
        "MB": command.megabytes,
    }


@cache
def start_up(verb, scratch):
    tiny = measure(Case(verb, 2, 100), scratch, runs=5)
    return tiny["Command"] - tiny["Library"]


def growth(seconds):
    """For each case that another has a tenth the size of, the ratio of their times."""
    for case, took in seconds.items():
        for name in ("count", "length", "motifs"):
            smaller = case._replace(**{name: getattr(case, name) / 10})
            if smaller != case and smaller in seconds and case.verb != "align":
                yield took / seconds[smaller], case


if __name__ == "__main__":
    logging.disable()
    columns, seconds = ["Command", "Start-up", "Library", "Read", "Kernels", "Other", "Write"], {}
    print(f"| Case | {' | '.join(columns)} | MB |\n{'| --- ' * (len(columns) + 2)}|")
    with tempfile.TemporaryDirectory() as scratch:
        for case in (case for case in CASES if all(word in str(case) for word in sys.argv[1:])):
            row = {"Start-up": start_up(case.verb, Path(scratch))} | measure(case, Path(scratch))
            cells = " | ".join(f"{row[name]:.2f}" for name in columns)
            print(f"| {case} | {cells} | {row['MB']:.0f} |", flush=True)
            seconds[case] = row["Library"]
    for ratio, case in sorted(growth(seconds))[-3:]:
        verdict(f"{case}, over a tenth of it", ratio, most=12)
