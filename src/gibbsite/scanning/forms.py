"""A motif with a spacer is scanned for as one fixed matrix for each of its gaps.

Each gap has its share of the p-value cutoff, so a rare gap needs a better match.
"""

from collections.abc import Sequence

import numpy as np

from gibbsite.motif import Motif
from gibbsite.table import Labels, Table


class Forms:
    def __init__(self, given: Sequence[Motif], background: np.ndarray) -> None:
        rows = [
            (owner, gap, share, motif.with_gap(gap, background) if motif.spacer else motif)
            for owner, motif in enumerate(given)
            for gap, share in (motif.spacer.shares if motif.spacer else {0: 1.0}).items()
        ]
        self.owners, self.gaps, self.shares = (np.array([row[n] for row in rows]) for n in range(3))
        self.motifs, self._ids = [row[3] for row in rows], [motif.id for motif in given]
        self._gapped = any(motif.spacer for motif in given)

    def as_given(self, hits: Table) -> Table:
        """Hits of the forms, as those of their motifs."""
        if not self._gapped:
            return hits
        forms = hits.stored["motif"].index
        own = {
            "motif": Labels(self._ids, self.owners[forms]),
            "score": hits["score"] + np.log2(self.shares[forms]),
            "p_value": np.minimum(hits["p_value"] / self.shares[forms], 1),
        }
        return Table(hits.stored | own | {"gap": self.gaps[forms]})
