"""`bench`: how fast the installed package is on this machine, and whether it finds the motif."""

import heapq
import platform
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import llvmlite.binding
import numba
import numpy as np

from gibbsite import __version__
from gibbsite.commands.find import find
from gibbsite.compiled.threads import thread_count, timing_tasks, using_threads
from gibbsite.discovery.options import FindOptions
from gibbsite.discovery.problem import pose
from gibbsite.errors import check_range
from gibbsite.model.windows import ZOOPS, windows_of
from gibbsite.read.sequences import SequenceSource, read_sequences
from gibbsite.sample.chains import Chains
from gibbsite.sequences import Sequences
from gibbsite.simulation import simulate

_PROJECTED_CORES = 8, 16, 64


def bench(
    sequences: SequenceSource | None = None,
    *,
    width: int = 12,
    repeats: int = 3,
    seed: int = 0,
    threads: int | None = None,
    **simulation: Any,
) -> dict[str, Any]:
    """Time the samplers and `find` on 1, 2, 4 ... `threads` threads.

    Without `sequences`, it plants a motif: `simulation` goes to `simulate`, with `count` for the
    number of sequences. Each time is the least of `repeats`, compilation aside.
    """
    check_range("repeats", repeats, 1, 1000)
    truth = None
    if sequences is None:
        simulation = {"length": 200, "share": 0.5} | simulation
        simulation["alphabet"] = simulation.get("alphabet") or "dna"
        count = simulation.pop("count", 1000)
        truth = simulate(sequences=count, width=width, seed=seed, **simulation)
    data = truth.sequences if truth else read_sequences(sequences or [], simulation.get("alphabet"))
    with using_threads(threads):
        most = thread_count()
    rows = []
    for count in sorted({most, *(2**power for power in range(most.bit_length()))}):
        with using_threads(count):
            rows.append({"threads": count} | _timings(data, width, seed, repeats))
    for row in rows:
        speed_up = row["blocked_windows_per_second"] / rows[0]["blocked_windows_per_second"]
        row["speed_up"] = round(speed_up, 2)
    best = find(data, seed=seed, motifs=1, threads=threads).motifs[0]
    recovery = truth.recovered(best.sites) if truth else None
    right = (recovery or 0) >= 0.5
    return {
        "machine": {
            "cpu": llvmlite.binding.get_host_cpu_name(),
            "system": platform.platform(),
            "threads": most,
        },
        "versions": {
            "gibbsite": __version__,
            "python": platform.python_version(),
            "numpy": np.__version__,
            "numba": numba.__version__,
        },
        "input": {
            "alphabet": data.alphabet.name,
            "sequences": len(data),
            "letters": len(data.codes),
        },
        "scaling": rows,
        "projection": projection(partial(find, data, seed=seed, library=None)),
        "found": best.consensus,
        "planted": truth.motif.consensus if truth else None,
        "recovery": recovery,
        "seconds_to_right_motif": rows[-1]["first_motif_seconds"] if right else None,
    }


def projection(job: Callable[[], Any]) -> dict[str, float]:
    """The serial share of a job, and its speed-up if its measured tasks were dealt to more cores.

    It is a projection: it knows nothing of memory bandwidth, or of the time to wake a thread.
    """
    with timing_tasks() as launches:
        began = time.perf_counter()
        job()
        whole = time.perf_counter() - began - sum(launch.overhead for launch in launches)
    serial = whole - sum(sum(launch.seconds) for launch in launches)
    report = {"serial_share": round(serial / whole, 4)}
    for cores in _PROJECTED_CORES:
        seconds = serial + sum(_dealt(launch.seconds, cores) for launch in launches)
        report[f"projected_speed_up_on_{cores}_cores"] = round(whole / seconds, 1)
    return report


def _dealt(seconds: list[float], cores: int) -> float:
    """How long these tasks take if each goes to the first core that is free."""
    busy = [0.0] * cores
    for task in seconds:
        heapq.heapreplace(busy, busy[0] + task)
    return max(busy)


def _timings(data: Sequences, width: int, seed: int, repeats: int) -> dict[str, float]:
    row: dict[str, float] = {}
    for sampler in ("blocked", "collapsed"):
        sweep, windows = sweeper(data, width, sampler, chains=32)
        row[f"{sampler}_windows_per_second"] = round(windows / fastest(sweep, repeats=repeats)[0])
    runs = partial(find, data, seed=seed, motifs=1), partial(find, data, seed=seed)
    first, whole = fastest(*runs, repeats=repeats)
    return row | {"first_motif_seconds": round(first, 4), "find_seconds": round(whole, 4)}


def sweeper(
    data: Sequences, width: int, sampler: str, chains: int
) -> tuple[Callable[[], None], int]:
    """A function that makes one whole sweep over all of `data`, and the windows that it weighs."""
    problem = pose(data, None, FindOptions(width=width, all_evidence=True))
    corpus = problem.evidence
    windows = windows_of(corpus, width, ZOOPS, words=sampler == "blocked")
    run = Chains(windows, problem.sweeping_model(corpus), chains, np.random.default_rng(0))
    run.start_from(np.zeros((1, width, corpus.alphabet_size), np.int32))

    def blocked_sweep() -> None:
        run.draw_frequencies()
        run.draw_starts()

    sweep = blocked_sweep if sampler == "blocked" else run.collapsed_sweep
    return sweep, chains * int(np.count_nonzero(windows.weights))


def fastest(*jobs: Callable[[], Any], repeats: int = 7) -> list[float]:
    """The least wall time of each job, after a warm-up. They take turns, to share the noise."""
    seconds = np.empty((1 + repeats, len(jobs)))
    for turn in seconds:
        for index, job in enumerate(jobs):
            began = time.perf_counter()
            job()
            turn[index] = time.perf_counter() - began
    return seconds[1:].min(axis=0).tolist()
