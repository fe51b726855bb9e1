"""JASPAR motifs planted at the edge of detection in random lists of real promoters.

The real suites are too small to choose a design by, and these have answers that none of them share.
"""

import logging
from dataclasses import replace

import numpy as np
from common import load, parser, seconds_of

import gibbsite
from gibbsite.read.library import motifs_from
from gibbsite.read.sequences import read_sequences

# The promoters, the motifs, the genes in a list, whether the other genes are its control, and the
# log likelihood ratio that a motif gets besides 3 nats for each column
KINDS = {
    "human": ("human_hg38", "vertebrates", 600, True, 10),
    "yeast": ("yeast_up800_noorf", "fungi", 50, True, -4),
    "alone": ("yeast_up800_noorf", "fungi", 50, False, -4),
}


def drawn_sites(matrix, count, rng):
    return (rng.random((count, len(matrix), 1)) > matrix.cumsum(axis=1)[:, :3]).sum(axis=2)


def sites_needed(matrix, chosen, nats, rng):
    """For this log likelihood ratio, under the true matrix."""
    usual = np.bincount(chosen.codes)[:4] / len(chosen.codes)
    sites = drawn_sites(matrix, 2000, rng)
    odds = (matrix / usual)[np.arange(len(matrix)), sites].prod(axis=1) / len(chosen.codes) / 2
    for count in range(5, len(chosen)):
        gains = np.log1p(count * odds)  # the second term is what the other windows give back
        if count * (gains + gains / (count * odds) - 1).mean() > nats:
            return count
    return None


def cases(data, kind, count):
    """Each one's matrix, sequences and control."""
    name, taxon, genes, controlled, nats = KINDS[kind]
    every = read_sequences(data / f"promoters/{name}.fa.gz", None, False)
    rng, made = np.random.default_rng(1), 0
    motifs = [m for m in motifs_from(f"jaspar:{taxon}") if 6 <= m.width <= 18]
    while made < count:
        motif = motifs[rng.integers(len(motifs))]
        records = rng.choice(np.flatnonzero(every.lengths >= 200), genes, replace=False)
        chosen, matrix = every.select(records), 0.996 * motif.probabilities + 0.001
        if needed := sites_needed(matrix, chosen, nats + 3 * len(matrix), rng):
            codes, made = chosen.codes.copy(), made + 1
            for record, site in enumerate(drawn_sites(matrix, needed, rng)):
                start = rng.integers(chosen.offsets[record], chosen.offsets[record + 1] - len(site))
                codes[start : start + len(site)] = site if rng.random() < 0.5 else 3 - site[::-1]
            yield motif, replace(chosen, codes=codes), every if controlled else None


def rows(shared, kind, count, seed):
    judge, found = load(shared / "judge.py"), []
    for motif, sequences, control in cases(shared / "data", kind, count):
        result, seconds = seconds_of(
            lambda: gibbsite.find(sequences, control=control, seed=seed, library=None)  # noqa: B023
        )
        right = [judge.matches(m.probabilities, motif.probabilities) for m in result.motifs[:3]]
        sure = any(ok and m.significant for ok, m in zip(right, result.motifs, strict=False))
        found.append([right[0], any(right), sure, seconds])
    return np.array(found)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("kinds", nargs="*", default=list(KINDS))
    arguments.add_argument("--lists", type=int, default=100)
    arguments.add_argument("--seed", type=int, default=0)
    given = arguments.parse_args()
    logging.disable()
    for kind in given.kinds:
        first, three, sure, seconds = rows(given.shared, kind, given.lists, given.seed).mean(axis=0)
        print(
            f"{kind}: first {first:.2f}, one of three {three:.2f}, "
            f"and significant {sure:.2f}, in {seconds:.2f} s",
            flush=True,
        )
