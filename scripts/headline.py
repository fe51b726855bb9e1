"""Set everything up, and measure speed and accuracy on simulated input: see bench/simulated.py."""

from environment import run

run("bench.simulated")
