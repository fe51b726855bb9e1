"""Every tuned constant of discovery. `bench/ablation.py` switches the heuristics off in turn.

Sizes of buffers and tasks, which change no result, stay with their kernels. The priors and the
background, which are the model, are in `model/`.
"""

from typing import NamedTuple


class Tuning(NamedTuple):
    """Evidence and scores are in nats."""

    # Seeds from words
    word_tolerance: float = 0.25  # on megabases, this much excess may be the background's error
    seed_sites: int = 12  # a seed has at least so many
    seed_sharpness: float = 0.9  # the share of them that follow its word
    seed_room: int = 11  # free columns around its word, at most, in which the rest may show
    seeds: tuple[int, int] = (48, 128)  # in a round, by the root of the input's size
    explained: float = 0.4  # a word is no seed if a candidate has this share of its excess
    akin: float = 0.03  # and it waits if a better word has this share

    # Seeds from single windows
    explored_bases: int = 150_000  # at most
    many_records: int = 200  # of DNA or RNA: with more, no chain begins at a single window
    explored_residues: int = 2_000_000
    frames: tuple[int, ...] = (9, 15, 21, 30, 42, 64)  # few, as a vector's chains share a width
    exploring_lookups: float = 4e6  # for each sweep and width
    exploring_sweeps: int = 5

    # The search
    rounds: int = 6
    seeded_rounds: int = 4
    climbing_sweeps: int = 8
    hopefuls: int = 24  # faint candidates that go on while seeds join; then half as many a round
    contrasted: int = 8  # faint candidates that are compared with the control in a round
    smallest_tail: int = 100  # records at one end of the scores that get a search of their own
    clear: float = 20.0  # from this evidence on, a candidate claims its sites
    hope: float = 8.0  # what more sweeps may add to its evidence
    fading: float = 1.0  # what an earlier form of a faint candidate loses in each round
    dominant: float = 0.01  # a motif on this share of the letters is left out of the background
    likely: float = 0.1  # a motif claims windows of this probability
    same: float = 0.85  # the likeness at which two candidates are one
    twin: float = 0.8  # the containment at which two motifs are
    whole: float = 0.75  # the likeness to a whole motif that a half-site stays under

    # The score; see `score`
    damped: bool = True
    least_information: float = 7.0  # about that of a strict 5-mer
    vagueness_cost: float = 3.0  # for each nat under that
    self_likeness: float = 0.5  # that of two half-sites; with more, a matrix is periodic
    column_cost: float = 0.25
    chance_score: float = -40.0  # what a repeat sinks to, or a motif that the control shares

    # The shape
    column_information: float = 0.02  # what an edge column of DNA must tell about each site
    column_share: float = 0.6  # of the average column's gain, for one of related proteins
    peptide_edge: float = 3.0  # for one of peptides, whose spacers cost next to nothing
    lost_site_cost: float = 2.0  # for a site that a column would push past an end, or into padding
    palindrome_cost: float = 2.0  # for having tried every axis
    preference: float = 1.0  # with less evidence for a place, sites are taken to lie anywhere

    # Repeats; see `flanks`
    families: bool = True
    core: int = 36  # columns that one motif may span
    partner: int = 14  # and a second at a fixed distance
    island: float = 1.5  # of a further one, which has blank columns on both sides
    fixed: float = 0.7  # the share of records with one letter at a place that tells of no family
    going_on: float = 0.4  # for each site, beyond those, make a candidate a repeat
    telling: float = 0.05  # in a column of a family
    alike: tuple[float, ...] = (3.0, 8.0, 20.0)  # what a member's flanks must gain, step by step
    wide: int = 24  # columns of a candidate that is likely to be all of its motif
    common: float = 0.1  # the share of a motif's sites that have a common word in a flank
    trace: float = 0.2  # the share of a family's flanks that its remnants show
    part: float = 0.75  # the containment at which a matrix is part of a repeat
    periodic: float = 0.93  # the share of a simple repeat that its own shift matches

    # Classes of peptides, and variants of a motif
    longest_peptide: int = 30
    bulge: int = 6  # by which nine in ten of their lengths may differ
    class_gain: float = 3.0  # that one more class must add to the evidence
    compositional: float = 0.4  # a class with this share of its weight in all columns alike is none
    variant_gain: float = 0.6  # for each site; a factor's own half-sites give up to about 0.5
    blended_residues: int = 10  # a wider protein motif has subfamilies, and is not split
    unrelated: float = 0.35  # the likeness under which two classes of protein sites are two motifs

    # Two blocks
    joined: int = 8  # the best motifs that are tried with `--gap`
    flank_words: int = 2  # that are tried as the other block, on each side
    flank_gaps: tuple[int, int] = (0, 22)  # at which those are looked for, without `--gap`
    gap_reach: tuple[int, int] = (8, 12)  # below and above the commonest, without `--gap`
    side_by_side: float = 0.25  # the share of two motifs' sites that makes them neighbours
    other_gaps: float = 0.1  # sites that have one, for each that has the commonest, likewise
    block_information: tuple[float, float] = (1.0, 4.5)  # of each, with `--gap` and without
    absorbed: float = 0.75  # the share of a motif's sites that a join takes, if it ends it
    join_gain: float = 5.0  # over the motifs that it replaces

    # Sampling
    swept_letters: int = 50_000  # in no more, chains sweep every window
    few_records: tuple[int, int] = (30, 100)  # of DNA and of protein, for the collapsed sampler
    agreement: float = 0.75  # the likeness at which a draw is of the same motif
    patience: int = 5  # times the sweeps, for chains on a shortlist that have not mixed

    # Significance
    background_error: float = 0.02  # in the number of chance matches
    outnumbered: float = 0.7  # sites for each chance match, below which that error grows
    slack: float = 2.3  # by which Markov's inequality is too cautious; see `significance`
    patch: float = 0.38  # the share of a matrix that is GC content; of a word of A and T, a third
    unmistakable: float = 5.0  # evidence for each site, at which no Markov chain is a rival
    blunt: float = 3.0  # the information that a matrix with no sharp columns needs
    unlike: float = 0.05  # with more records unlike any control, the composition is the input's
    contrast_tries: int = 75  # about the motifs that a search could find in an input


TUNING = Tuning()
