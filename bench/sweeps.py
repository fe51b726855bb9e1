"""Whole sweeps at width 12 beside a compiled textbook loop, and thread scaling."""

import numpy as np
from common import load, parser, verdict

import gibbsite
from gibbsite.benchmark import fastest, sweeper
from gibbsite.compiled.threads import using_threads

IN_A_ROW = 10  # sweeps, as in a run: the first also has to wake the threads


def textbook_job(textbook, sequences, length):
    rng = np.random.default_rng(1)
    letters = rng.integers(0, 4, sequences * length + 4, dtype=np.uint8)
    log_odds = np.log(4 * rng.dirichlet(np.ones(4), 12))
    uniforms, starts = rng.random((sequences, 8), np.float32), np.zeros((sequences, 8), np.uint64)
    windows = 2 * sequences * (length - 11)
    return lambda: textbook(letters, length, log_odds, uniforms, starts), windows


def on_threads(threads, *arguments):
    with using_threads(threads):
        sweep, windows = sweeper(*arguments)

    def job():
        with using_threads(threads):
            for _ in range(IN_A_ROW):
                sweep()

    return job, IN_A_ROW * windows


def main():
    textbook = load(parser(__doc__).parse_args().shared / "experiments/chains_in_lanes.py").textbook
    for sampler, alphabet, sequences, length, least in [
        ("blocked", "dna", 1000, 1000, 30),
        ("blocked", "dna", 5000, 100, 20),
        ("collapsed", "dna", 30, 500, 8),
        ("collapsed", "protein", 30, 500, 8),
    ]:
        data = gibbsite.simulate(sequences=sequences, length=length, alphabet=alphabet).sequences
        # The textbook loop's windows are varied enough that the branch predictor cannot learn them.
        plain, plain_windows = textbook_job(textbook, max(sequences, 300), length)
        (one, windows), (two, _) = (on_threads(n, data, 12, sampler, 32) for n in (1, 2))
        slow, alone, paired = fastest(plain, one, two, repeats=40)
        ours, theirs = 1e9 * alone / windows, 1e9 * slow / plain_windows
        name = f"{sampler}, {alphabet}, {sequences} x {length}"
        verdict(
            f"{name}: {ours:.3f} against {theirs:.2f} ns per window", theirs / ours, least=least
        )
        verdict(f"{name}: two threads over one", alone / paired, least=1.8)


if __name__ == "__main__":
    main()
