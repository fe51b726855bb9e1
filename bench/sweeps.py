"""Whole sweeps at width 12 beside a compiled textbook loop, and thread scaling."""

import numpy as np
from common import verdict
from numba import njit

import gibbsite
from gibbsite.benchmark import fastest, sweeper
from gibbsite.compiled.threads import using_threads

IN_A_ROW = 10  # sweeps, as in a run: the first also has to wake the threads


@njit
def textbook(records, log_odds, uniforms, starts):
    """Weigh every window on both strands, and draw one in each record."""
    width = len(log_odds)
    sums = np.empty(2 * (records.shape[1] - width + 1))
    for n, record in enumerate(records):
        total = 0.0
        for start in range(len(sums) // 2):
            forward = reverse = 0.0
            for column in range(width):
                forward += log_odds[column, record[start + column]]
                reverse += log_odds[width - 1 - column, 3 - record[start + column]]
            sums[2 * start] = total = total + np.exp(forward)
            sums[2 * start + 1] = total = total + np.exp(reverse)
        starts[n] = np.searchsorted(sums, uniforms[n] * total)


def textbook_job(sequences, length):
    rng = np.random.default_rng(1)
    records = rng.integers(0, 4, (sequences, length), dtype=np.uint8)
    log_odds = np.log(4 * rng.dirichlet(np.ones(4), 12))
    uniforms, starts = rng.random(sequences), np.zeros(sequences, np.int64)
    return lambda: textbook(records, log_odds, uniforms, starts), 2 * sequences * (length - 11)


def on_threads(threads, *arguments):
    with using_threads(threads):
        sweep, windows = sweeper(*arguments)

    def job():
        with using_threads(threads):
            for _ in range(IN_A_ROW):
                sweep()

    return job, IN_A_ROW * windows


def main():
    for sampler, alphabet, sequences, length, least in [
        ("blocked", "dna", 1000, 1000, 30),
        ("blocked", "dna", 5000, 100, 20),
        ("collapsed", "dna", 30, 500, 8),
        ("collapsed", "protein", 30, 500, 8),
    ]:
        data = gibbsite.simulate(sequences=sequences, length=length, alphabet=alphabet).sequences
        # The textbook loop's windows are varied enough that the branch predictor cannot learn them.
        plain, plain_windows = textbook_job(max(sequences, 300), length)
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
