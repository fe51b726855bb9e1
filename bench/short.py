"""Plain motifs in short records."""

import logging

import numpy as np
from common import run_checks, verdict

import gibbsite
from gibbsite.alphabet import PROTEIN
from gibbsite.model.priors import protein_frequencies


def peptides(rng, count, length, pattern="", first=0, frequencies=None):
    """Each has `pattern` from `first` on, where x is any residue."""
    frequencies = protein_frequencies() if frequencies is None else frequencies
    rows = rng.choice(list(PROTEIN.letters), (count, length), p=frequencies / frequencies.sum())
    for place, letter in enumerate(pattern, first):
        if letter != "x":
            rows[:, place] = letter
    return ["".join(row) for row in rows]


def cases(shared, rng):
    genome = [shared / f"data/genomes/ecoli_K12.{kind}.gz" for kind in ("fa", "gff3")]
    for bases in (20, 25):
        before = [letters for _, letters in gibbsite.promoters(*genome, upstream=bases).items()]
        for count in (200, len(before)):
            chosen = rng.permutation(before)[:count].tolist()
            yield f"{bases} bases before {count} E. coli genes", chosen, ("GGA", "TCC")
    for count in (20, 60):
        yield f"SDxE in {count} windows", peptides(rng, count, 15, "SDxE", 7), ("SD",)
        yield f"RRxSL in {count} windows", peptides(rng, count, 15, "RRxSL", 4), ("RR",)
        yield f"two anchors in {count} 9-mers", peptides(rng, count, 9, "xLxxxxxxV"), ("L",)
        ends = [peptides(rng, 1, n, "HDEL", n - 4)[0] for n in rng.integers(100, 500, count)]
        yield f"HDEL at the end of {count} proteins", ends, ("HDEL",)


def plain(shared, _):
    for name, records, words in cases(shared, np.random.default_rng(0)):
        best = gibbsite.find(records, library=None).motifs[0]
        right = any(word in best.consensus for word in words)
        verdict(f"{name}: {best.consensus}, log10 p", best.log10_p * right, most=-1.3)


if __name__ == "__main__":
    logging.disable()
    run_checks(__doc__, plain)
