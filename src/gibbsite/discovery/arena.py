"""Where candidate motifs are tried out and scored."""

import numpy as np

from gibbsite.discovery.evidence import random_pieces
from gibbsite.discovery.problem import Problem
from gibbsite.model.windows import OOPS, ZOOPS, Windows, windows_of
from gibbsite.sample.chains import Chains

_FEW_PROTEINS = 30


class Arena:
    """A bounded part of the evidence, cut into pieces that hold at most one site each."""

    def __init__(self, problem: Problem, letters: int, rng: np.random.Generator) -> None:
        evidence, longest = problem.evidence, problem.longest_piece
        self.corpus = random_pieces(evidence, longest, letters, problem.options.seed)
        whole_records = evidence.lengths.max() <= longest
        self.site_model = OOPS if problem.site_model == OOPS and whole_records else ZOOPS
        self.model = problem.model_for(self.corpus, self.site_model)._replace(sampled=False)
        self.log_surprise = np.log(self.corpus.surprise)
        self.size = len(self.corpus.codes) * self.corpus.strands
        self.rng = rng
        self._windows: dict[int, Windows] = {}

    def windows(self, width: int) -> Windows:
        if width not in self._windows:
            self._windows[width] = windows_of(self.corpus, width, self.site_model)
        return self._windows[width]

    def climb(self, counts: np.ndarray, mirrors: np.ndarray | int, sweeps: int) -> Chains:
        """Run a chain from each of `counts`, under posterior means: stochastic EM."""
        chains = Chains(self.windows(counts.shape[1]), self.model, len(counts), self.rng)
        chains.start_from(counts, mirrors)
        # In a handful of proteins, a site's own letters would hold it where it is.
        if self.corpus.letters > 4 and len(self.corpus) <= _FEW_PROTEINS and sweeps > 2:
            chains.run("collapsed", shifts=False, sweeps=sweeps - 3)
            sweeps = 2
        for _ in range(sweeps - 1):
            chains.draw_frequencies(mean=True)
            chains.draw_starts()
        return chains
