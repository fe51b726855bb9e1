"""The headline claims on simulated input, beside STREME if it is on PATH. It needs no data."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import gibbsite
from gibbsite.read.library import motifs_from
from gibbsite.write.fasta import fasta

SIMILAR = 0.85  # the similarity to a planted motif that counts as finding it
JOBS = {  # inputs, records, their length, motifs in each input, and the share of records with each
    "peak sets": (5, 2000, 100, 1, 0.5),
    "promoter catalogue": (1, 10_000, 500, 12, 0.04),
    "no motif": (20, 300, 200, 0, 0),
}


def write_input(path, count, length, motifs, share, rng):
    codes = rng.choice(4, (count, length), p=[0.3, 0.2, 0.2, 0.3])
    for motif in motifs:
        for record in np.flatnonzero(rng.random(count) < share):
            site = (motif.probabilities.cumsum(axis=1)[:, :3] < rng.random((motif.width, 1))).sum(1)
            at = rng.integers(length - motif.width)
            codes[record, at : at + motif.width] = site if rng.random() < 0.5 else 3 - site[::-1]
    rows = ((f"s{n}", "".join(row)) for n, row in enumerate(np.array(list("ACGT"))[codes]))
    path.write_text("".join(fasta(rows)))


def with_gibbsite(path):
    command = [sys.executable, "-m", "gibbsite", "find", path, "--library", "none", "-q"]
    subprocess.run([*command, "-o", path.parent / "found"], check=True)
    return path.parent / "found/motifs.meme"


def with_streme(path):
    with open(path.with_suffix(".meme"), "w") as out:
        command = ["streme", "--p", path, "--dna", "--nmotifs", "3", "--text"]
        subprocess.run(command, stdout=out, stderr=subprocess.DEVNULL, check=True)
    return path.with_suffix(".meme")


def main(path):
    rng, known = np.random.default_rng(0), motifs_from("jaspar:vertebrates")
    sharp = [m for m in known if m.width <= 20 and (m.probabilities.max(axis=1) > 0.8).sum() >= 9]
    print("Compiling, if this is the first run.")
    write_input(path, 20, 100, sharp[:1], 1, rng)
    with_gibbsite(path)
    for job, (inputs, count, length, each, share) in JOBS.items():
        # STREME would take an hour over the catalogue.
        tools = [with_gibbsite] + [with_streme] * bool(shutil.which("streme") and each == 1)
        totals = np.zeros((len(tools), 3))
        for _ in range(inputs):
            planted = [sharp[n] for n in rng.choice(len(sharp), each, replace=False)]
            write_input(path, count, length, planted, share, rng)
            for total, tool in zip(totals, tools, strict=True):
                began, written = time.perf_counter(), tool(path)
                total[0] += time.perf_counter() - began
                found = [m for m in gibbsite.read_motifs(written) if m.significant]
                total[1] += len(found)
                if found and planted:
                    total[2] += sum(gibbsite.match(planted, found, top=1)["similarity"] >= SIMILAR)
        for (seconds, reported, right), tool in zip(totals, tools, strict=True):
            print(
                f"{job}, {inputs} of {count * length:,} bases, {tool.__name__.replace('_', ' ')}: "
                f"{seconds / inputs:.1f} s each; {reported:.0f} significant motifs; "
                f"{right:.0f} of the {inputs * each} planted"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder, "input.fa"))
