"""Switch each of discovery's heuristics off in turn, and judge all the suites without it."""

import logging
import math
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from accuracy import SUITES, rows
from common import parser

import gibbsite.commands.find  # noqa: F401  (so that every module with constants is loaded)
from gibbsite.compiled.threads import thread_count, using_threads
from gibbsite.discovery.tuning import TUNING

SWITCHES = {
    "nothing": {},
    "single windows as seeds": {"explored_bases": 0, "explored_residues": 0},
    "skipping explained words": {"explained": math.inf},
    "putting off akin words": {"akin": math.inf},
    "earlier forms of faint candidates": {"fading": 1e9},
    "refitting outside a dominant motif": {"dominant": math.inf},
    "damping": {"damped": False},
    "vagueness": {"least_information": 1e-6},
    "periodicity": {"self_likeness": 1 - 1e-9},
    "column cost": {"column_cost": 0.0},
    "least gain of an edge column": {"column_information": 0.0, "column_share": 0.0},
    "cost of lost sites": {"lost_site_cost": 0.0},
    "palindromes": {"palindrome_cost": 1e9},
    "repeat families": {"families": False},
}


def figures(shared, suites, seeds, changes):
    for name, module in sys.modules.items():
        if name.startswith("gibbsite.") and hasattr(module, "TUNING"):
            module.TUNING = TUNING._replace(**changes)
    logging.disable()
    found = []
    for suite in suites:
        with using_threads(1):
            judged = [row for seed in range(seeds) for row in rows(shared, suite, seed).values()]
        names = [name for name in judged[0] if name not in ("significant", "rough", "seconds")]
        means = (np.mean([row[name] for row in judged]) for name in names)
        found.append(f"{suite} " + " ".join(f"{mean:.3f}" for mean in means))
    return " | ".join(found)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("switches", nargs="*", default=list(SWITCHES))
    arguments.add_argument("--suites", nargs="+", default=SUITES)
    arguments.add_argument("--seeds", type=int, default=1)
    given = arguments.parse_args()
    run = partial(figures, given.shared, given.suites, given.seeds)
    with ProcessPoolExecutor(thread_count()) as pool:
        results = pool.map(run, (SWITCHES[name] for name in given.switches))
        for name, result in zip(given.switches, results, strict=True):
            print(f"without {name}: {result}", flush=True)
