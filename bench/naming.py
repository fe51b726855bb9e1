"""Naming found motifs by JASPAR, and what the report and the matching cost."""

from collections import defaultdict

import numpy as np
from common import load, run_checks, seconds_of, stem, verdict

import gibbsite
from gibbsite.alphabet import DNA
from gibbsite.benchmark import fastest
from gibbsite.read.jaspar import jaspar_core
from gibbsite.report.pages import motifs_page


def families(shared, _):
    """A set is named after its factor. JASPAR says which family that is in."""
    judge, right, extra = load(shared / "judge.py"), defaultdict(list), []
    expected = judge.matrices(shared / "data/chip/expected.meme")
    for path in sorted((shared / "data/chip").glob("*.fa.gz")):
        result, factor = gibbsite.find(path), stem(path).split("_")[0]
        extra.append(
            result.run["timings"]["matching"] + seconds_of(lambda r=result: motifs_page(r))[1]
        )
        found = [m for m in result.motifs if judge.matches(m.probabilities, expected[stem(path)])]
        taxon = "fungi" if "yeast" in path.name else "vertebrates"
        for library in ("jaspar", "its taxon") if found else ():
            (best,) = gibbsite.match(found[0], library if library == "jaspar" else taxon, top=1)
            family = {
                e.family for e in jaspar_core() if e.motif.name.upper() == factor and e.family
            }
            named = factor in best["name"].upper().split("::")
            right[library].append(named or bool(family & set(best["family"].split("::"))))
            if not right[library][-1]:
                print(f"  {factor} in {library}: {best['name']} ({best['family']})")
    for library, marks in right.items():
        verdict(f"right factor or family in {library}, of {len(marks)}", np.mean(marks), least=0.9)
    verdict("matching and report, most seconds", max(extra), most=0.3)


def random_motifs(*_):
    rng = np.random.default_rng(0)
    for alpha in (0.1, 0.3, 1.0):
        matrices = [rng.dirichlet([alpha] * 4, rng.integers(6, 21)) for _ in range(300)]
        motifs = [gibbsite.Motif(id="random", probabilities=m, alphabet=DNA) for m in matrices]
        confident = sum(gibbsite.match(motifs, top=1)["confident"] == "yes")
        verdict(f"Dirichlet({alpha}) motifs with a confident match, of 300", confident, most=0)


def speed(*_):
    """Beside memelite's Tomtom, the fastest peer, on the same threads."""
    from memelite import tomtom

    library = [entry.motif for entry in jaspar_core()]
    matrices = [np.ascontiguousarray(motif.probabilities.T) for motif in library]
    ours, theirs = fastest(
        lambda: gibbsite.match(library[::10], library),
        lambda: tomtom(matrices[::10], matrices, n_nearest=3),
        repeats=3,
    )
    name = (
        f"{len(library[::10])} motifs against JASPAR: memelite's {theirs:.2f} s over {ours:.2f} s"
    )
    verdict(name, theirs / ours, least=2)


if __name__ == "__main__":
    run_checks(__doc__, families, random_motifs, speed)
