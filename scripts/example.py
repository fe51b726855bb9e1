"""Set everything up, and find the CRP motif in 18 E. coli promoters."""

from environment import run

run("gibbsite", "find", "src/gibbsite/data/crp.fa", "--library", "none", "-o", "example")
