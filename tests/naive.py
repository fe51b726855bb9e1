"""Slow, obvious twins of the kernels, in float64. They share no code with the package."""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np


def reverse_complement(text):
    return text[::-1].translate(str.maketrans("ACGTacgt", "TGCAtgca"))


def log_dirichlet_multinomial(counts, alphas):
    rising = sum(math.lgamma(a + n) - math.lgamma(a) for a, n in zip(alphas, counts, strict=True))
    return rising + math.lgamma(sum(alphas)) - math.lgamma(sum(alphas) + sum(counts))


def component_posterior(counts, prior):
    """Each component's weight times the probability of the counts under it."""
    return np.array([w * math.exp(log_dirichlet_multinomial(counts, a)) for w, a in prior])


def posterior_mean(counts, prior):
    logs = np.array([math.log(w) + log_dirichlet_multinomial(counts, a) for w, a in prior])
    weights = np.exp(logs - logs.max())
    means = [(np.add(a, counts)) / (sum(a) + sum(counts)) for _, a in prior]
    return weights @ means / weights.sum()


def polya_tree(counts, masses, split=0.1):
    """The probability of sites in these leaves under an optional Polya tree, over chance."""
    if len(counts) == 1 or counts.sum() == 0:
        return 1.0
    halves = list(zip(np.split(counts, 2), np.split(masses, 2), strict=True))
    shares = np.array([m.sum() for _, m in halves]) / masses.sum()
    seen = [c.sum() for c, _ in halves]
    if not shares.all():
        return polya_tree(*halves[shares.argmax()], split)
    own = math.exp(log_dirichlet_multinomial(seen, 4 * shares)) / np.prod(shares**seen)
    return 1 - split + split * own * math.prod(polya_tree(*half, 0.5) for half in halves)


@dataclass
class Toy:
    """A problem to enumerate. A site is (start, strand); a prior lists (weight, alphas)."""

    records: list
    width: int
    model: str
    strands: int
    prior: list
    frequencies: list
    rarity: list  # per record and letter
    start_prior: list  # likewise
    background_prior: list = field(default_factory=list)  # if given, the background is unknown
    palindrome: bool = False
    rate_prior: tuple = (1.5, 2.5)
    placed: bool = False  # whether sites have a distribution over position and strand

    def starts(self, r):
        record = self.records[r]
        return [
            s for s in range(len(record) - self.width + 1) if "N" not in record[s : s + self.width]
        ]

    def placements(self, r):
        sites = list(itertools.product(self.starts(r), range(self.strands)))
        most = len(self.records[r]) // self.width if self.model == "anr" else 1
        for n in range(self.model == "oops", most + 1):
            for chosen in itertools.combinations(sites, n):
                if all(b[0] - a[0] >= self.width for a, b in itertools.pairwise(chosen)):
                    yield chosen

    def letters(self, r, site):
        text = self.records[r][site[0] : site[0] + self.width]
        return ["ACGT".index(x) for x in (reverse_complement(text) if site[1] else text)]

    def start_weight(self, r, start):
        priors = [self.start_prior[r][s] for s in self.starts(r)]
        norm = np.mean(priors) if self.model == "anr" else sum(priors)
        rarity = math.prod(self.rarity[r][start : start + self.width])
        return self.start_prior[r][start] / norm / self.strands * rarity

    def joint(self, state):
        counts, weight = np.zeros((self.width, 4), int), 1.0
        for r, sites in enumerate(state):
            for site in sites:
                counts[range(self.width), self.letters(r, site)] += 1
                weight *= self.start_weight(r, site[0])
        sites, in_sites = counts[0].sum(), counts.sum(axis=0)
        columns = list(counts)
        if self.palindrome:
            half = self.width // 2
            columns = [counts[j] + counts[-1 - j, ::-1] for j in range(half)] + columns[half:-half]
        weight *= math.prod(component_posterior(column, self.prior).sum() for column in columns)
        if self.background_prior:
            rest = np.array(["".join(self.records).count(x) for x in "ACGT"]) - in_sites
            prior = self.background_prior
            if self.strands == 2:  # A and T share a frequency, and so do C and G
                weight *= 0.5 ** rest.sum()
                rest = (rest + rest[::-1])[:2]
                prior = [(w, np.add(a, a[::-1])[:2]) for w, a in prior]
            weight *= component_posterior(rest, prior).sum()
        else:
            weight /= math.prod(np.power(self.frequencies, in_sites))
        if self.placed:
            weight *= self.place_preference([site for sites in state for site in sites])
        if self.model != "oops":
            known = sum(len(record) - record.count("N") for record in self.records)
            misses = (
                known - sites * self.width if self.model == "anr" else len(self.records) - sites
            )
            weight *= math.exp(log_dirichlet_multinomial([sites, misses], self.rate_prior))
        return weight

    def place_preference(self, sites):
        masses, middles = np.zeros(256), np.zeros(256, int)
        for starts in map(self.starts, range(len(self.records))):
            masses[np.add(starts, self.width // 2)] += 1 if self.model == "anr" else 1 / len(starts)
        for start, _ in sites:
            middles[start + self.width // 2] += 1
        by_strand = np.bincount([strand for _, strand in sites] + [0, 1]) - 1
        directed = self.strands == 2 and not self.palindrome
        return polya_tree(middles, masses) * (polya_tree(by_strand, np.ones(2)) if directed else 1)

    def posterior(self):
        states = itertools.product(*(list(self.placements(r)) for r in range(len(self.records))))
        joints = {state: self.joint(state) for state in states}
        total = sum(joints.values())
        return {state: joint / total for state, joint in joints.items()}


def log_window_weights(codes, log_odds):
    """For each start, the sum of `log_odds[column, letter]`; -inf over an unknown letter."""
    padded = np.pad(log_odds, ((0, 0), (0, 1)), constant_values=-np.inf)
    count = len(codes) - len(log_odds) + 1
    return sum(column[codes[j : j + count]] for j, column in enumerate(padded))


def log_room_for_a_site(logs, width):
    """Under `anr`: the weight of the placements that leave each start free, over that of all."""

    def sums(ordered):
        totals = [np.zeros(logs.shape[1])] * width
        for log in ordered:
            totals.append(np.logaddexp(totals[-1], log + totals[-width]))
        return np.array(totals)

    left, right = sums(logs), sums(logs[::-1])
    return left[: len(logs)] + right[: len(logs)][::-1] - left[-1]


def misfit(visits, exact):
    """Chi-square of independent visits against probabilities, in standard deviations."""
    assert visits.keys() <= exact.keys()
    seen = np.array([visits[state] for state in exact])
    expected = seen.sum() * np.array(list(exact.values()))
    common = expected >= 5
    seen, expected = (np.append(v[common], v[~common].sum() + 1e-9) for v in (seen, expected))
    return (((seen - expected) ** 2 / expected).sum() - common.sum()) / np.sqrt(2 * common.sum())
