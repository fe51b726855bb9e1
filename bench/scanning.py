"""Scanning beside lightmotif, MOODS and memelite: 20 Mb of random DNA, p < 1e-4, both strands.

Each tool goes from a string and probability matrices in memory to hits in memory.
"""

import numpy as np
from common import verdict

import gibbsite
from gibbsite.benchmark import fastest
from gibbsite.read.library import motifs_from
from gibbsite.scanning.scores import log_odds

FLAT = np.full(4, 0.25)


def with_lightmotif(matrices, text):
    import lightmotif

    striped, hits = lightmotif.stripe(text), []
    for matrix in matrices:
        scores = lightmotif.ScoringMatrix(dict(zip("ACGT", matrix.T.tolist(), strict=True)))
        threshold = scores.score(1e-4)
        for strand in (scores, scores.reverse_complement()):
            hits += lightmotif.scan(strand, striped, threshold=threshold)
    return hits


def with_moods(matrices, text):
    from MOODS import scan, tools

    strands = [strand.T.tolist() for m in matrices for strand in (m, m[::-1, ::-1])]
    thresholds = [tools.threshold_from_p(m, FLAT.tolist(), 1e-4) for m in strands[::2]]
    scanner = scan.Scanner(7)
    scanner.set_motifs(strands, FLAT.tolist(), np.repeat(thresholds, 2).tolist())
    return scanner.scan(text)


def with_memelite(matrices, one_hot):
    """It takes one-hot arrays; making them is not timed."""
    import numba
    from memelite import fimo

    numba.set_num_threads(1)
    return fimo({str(i): (2**m / 4).T for i, m in enumerate(matrices)}, one_hot, threshold=1e-4)


def main():
    rng = np.random.default_rng(0)
    data = gibbsite.simulate(sequences=1, length=20_000_000, share=0).sequences
    text, one_hot = data[0], np.ascontiguousarray(np.eye(4, dtype=np.int8)[data.codes].T[None])
    library = [motif for motif in motifs_from("jaspar:vertebrates") if motif.width >= 7]
    for count, least in ((1, 3), (100, 5)):
        motifs = [library[index] for index in rng.permutation(len(library))[:count]]
        matrices = [log_odds([motif], FLAT) for motif in motifs]
        jobs = {
            "gibbsite": lambda m=motifs: gibbsite.scan(m, [text], background="uniform", threads=1),
            "two threads": lambda m=motifs: gibbsite.scan(
                m, [text], background="uniform", threads=2
            ),
            "lightmotif": lambda m=matrices: with_lightmotif(m, text),
            "MOODS": lambda m=matrices: with_moods(m, text),
            "memelite": lambda m=matrices: with_memelite(m, one_hot),
        }
        seconds = dict(
            zip(jobs, fastest(*jobs.values(), repeats=9 if count == 1 else 2), strict=True)
        )
        print(f"{count} motifs:", {name: round(value, 4) for name, value in seconds.items()})
        ours, paired, *peers = seconds.values()
        verdict("  the fastest peer over gibbsite", min(peers) / ours, least=least)
        verdict("  one thread over two", ours / paired, least=1.8)

    hits = jobs["gibbsite"]()
    ours = set(zip(hits["motif"], hits["start"].tolist(), hits["strand"], strict=True))
    theirs = {
        (motifs[index // 2].id, hit.pos, "+-"[index % 2]): hit.score
        for index, found in enumerate(jobs["MOODS"]())
        for hit in found
    }
    floors = {m.id: hits["score"][hits["motif"] == m.id].min(initial=np.inf) for m in motifs}
    gaps = [floors[key[0]] - theirs[key] for key in theirs.keys() - ours]
    print(
        f"{len(ours & theirs.keys()):,} hits shared with MOODS, "
        f"{len(ours - theirs.keys()):,} only ours, "
        f"{len(gaps):,} only theirs (at most {max(gaps, default=0):.3f} bits below our lowest)"
    )


if __name__ == "__main__":
    main()
