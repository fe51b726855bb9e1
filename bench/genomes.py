"""Promoters beside bedtools, false reports, and genome scale."""

import gzip
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
from common import GIBBSITE, hundred_motifs, run_checks, timed, verdict

import gibbsite
from gibbsite.benchmark import fastest
from gibbsite.genome.promoters import Promoters
from gibbsite.write.fasta import fasta


def files(shared, name):
    return shared / f"data/genomes/{name}.fa.gz", shared / f"data/genomes/{name}.gff3.gz"


def bedtools(shared, scratch):
    for name in ("yeast_R64", "ecoli_K12"):
        genome, annotation = files(shared, name)
        plain = scratch / f"{name}.fa"
        plain.write_bytes(gzip.decompress(genome.read_bytes()))
        subprocess.run(
            ["bedtools", "getfasta", "-fi", plain, "-bed", "/dev/null"], capture_output=True
        )
        rows = [
            line.split("\t")
            for line in gzip.decompress(annotation.read_bytes()).decode().splitlines()
        ]
        genes = [
            (r[0], int(r[3]) - 1, r[4], r[8].split(";")[0][3:], 0, r[6])
            for r in rows
            if r[2:3] == ["gene"]
        ]
        bed = "".join("\t".join(map(str, gene)) + "\n" for gene in genes)
        pipeline = 'bedtools flank -g "$0.fai" -l 1000 -r 0 -s | '
        pipeline += 'bedtools getfasta -fi "$0" -bed - -s -nameOnly -tab'
        done = subprocess.run(
            ["sh", "-c", pipeline, plain], input=bed, capture_output=True, text=True
        )
        theirs = {name[:-3]: letters for name, letters in map(str.split, done.stdout.splitlines())}
        for path in (genome, plain):
            found = gibbsite.promoters(path, annotation, upstream=1000)
            ours = dict(found.items())
            for region in found.rows:  # bedtools stops at a circular contig's origin
                part = theirs[region.name]
                if 0 < region.circumference < region.end and part in ours[region.name]:
                    ours[region.name] = part
            verdict(
                f"{path.name}: of {len(theirs)} promoters, differing",
                len(ours.items() ^ theirs.items()),
                most=0,
            )


def promoter_speed(_, scratch):
    """A gene in every 2 kb. Each tool is timed without an index, and then with bedtools' one."""
    seconds = {}
    for size in (10**6, 10**7):
        data, genome = gibbsite.simulate(sequences=5, length=size).sequences, scratch / f"{size}.fa"
        with genome.open("w") as file:
            for name, text in data.items():
                file.write(
                    f">{name}\n" + "".join(text[p : p + 50] + "\n" for p in range(0, size, 50))
                )
        places = ((name, at) for name in data.names for at in range(900, size - 999, 2000))
        (genes := scratch / "genes.bed").write_text(
            "".join(f"{n}\t{at}\t{at + 999}\t{n}.{at}\t0\t+\n" for n, at in places)
        )
        pipeline = 'bedtools getfasta -fi "$0" -bed /dev/null; '
        pipeline += 'bedtools flank -i "$1" -g "$0.fai" -l 800 -r 0 -s | '
        pipeline += 'bedtools getfasta -fi "$0" -bed - -s -name'
        for index in ("no index", "index"):
            ours = min(timed([*GIBBSITE, "promoters", genome, genes]).wall for _ in range(3))
            theirs = timed(["sh", "-c", pipeline, genome, genes]).wall
            verdict(
                f"{5 * size:,} bases, {index}: bedtools over {ours:.2f} s", theirs / ours, least=2
            )
        Path(f"{genome}.fai").unlink()
        (seconds[size],) = fastest(partial(gibbsite.promoters, genome, genes), repeats=3)
    verdict("the library call on ten times the input", seconds[10**7] / seconds[10**6], most=12)


def short_records(_, scratch):
    calls, commands = [], []
    for count in (5, 500_000):
        made, path = (
            gibbsite.simulate(sequences=count, length=50_000_000 // count, share=0),
            scratch / "in.fa",
        )
        path.write_text("".join(fasta(made.sequences.items())))
        commands.append(min(timed([*GIBBSITE, "scan", "MA0139.2", path]).wall for _ in range(3)))
        calls += fastest(partial(gibbsite.scan, "MA0139.2", path), repeats=3)
    for name, (long, short) in ("command", commands), ("library call", calls):
        verdict(f"{name}: {short:.2f} s for 500,000 records over 5 long ones", short / long, most=2)


def random_lists(shared, _):
    """`enrich` should see nothing in genes that are picked at random."""
    every, rng = Promoters(*files(shared, "yeast_R64")), np.random.default_rng(0)
    names, enriched = [region.name for region in every.all().rows], 0
    for _ in range(100):
        genes = rng.choice(names, rng.choice([10, 50, 300]), replace=False)
        chosen, others = every.split(genes, mask_lowercase=False)
        table = gibbsite.enrich("jaspar:fungi", chosen, control=others)
        enriched += table["adjusted_p_value"][0] <= 0.05
    verdict("random gene lists with an enriched motif, of 100", enriched, most=5)


def fly(shared, scratch):
    promoters = shared / "data/promoters/fly_dm3_upstream2000.fa.gz"
    command = [*GIBBSITE, "scan", hundred_motifs(scratch), promoters, "-o", scratch / "hits.tsv"]
    verdict(
        "100 motifs over the fly promoters, seconds",
        min(timed(command).wall for _ in range(3)),
        most=5,
    )


def gigabases(_, scratch):
    genome, annotation, rng = scratch / "3g.fa", scratch / "3m.gtf", np.random.default_rng(0)
    lines = np.full((250_000_000 // 50, 51), ord("\n"), np.uint8)
    lines[:, :50] = np.frombuffer(b"ACGT", np.uint8)[
        rng.integers(4, size=(len(lines), 50), dtype=np.uint8)
    ]
    with genome.open("wb") as fasta, annotation.open("w") as gtf:
        for contig in range(12):
            fasta.write(b">chr%02d\n" % contig)
            fasta.write(np.roll(lines, 1000 * contig, axis=0).data)
        for gene in range(20_000):
            start, names = 10_000 + gene // 12 * 140_000, f'gene_id "G{gene}"; gene_name "N{gene}";'
            row = f"chr{gene % 12:02}\tx\t{{}}\t{start}\t{start + 9000}\t.\t"
            row += f"{'+-'[gene % 5 % 2]}\t.\t{names}"
            gtf.write(row.format("gene") + "\n")
            gtf.write((row.format("exon") + ' transcript_id "T"; tag "basic";' * 8 + "\n") * 149)
    run = timed([*GIBBSITE, "scan", hundred_motifs(scratch), genome])
    verdict(f"3 Gb, 100 motifs, in {run.wall:.0f} s; megabytes", run.megabytes, most=1000)
    command = [*GIBBSITE, "promoters", genome, annotation]
    print(f"20,000 promoters without an index: {timed(command).wall:.1f} s")
    index = (f"chr{c:02}\t250000000\t{7 + c * (lines.size + 7)}\t50\t51\n" for c in range(12))
    Path(f"{genome}.fai").write_text("".join(index))
    verdict("20,000 promoters with one, seconds", timed(command).wall, most=15)


if __name__ == "__main__":
    run_checks(__doc__, bedtools, promoter_speed, short_records, random_lists, fly, gigabases)
