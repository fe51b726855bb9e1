"""A matrix under a `>` line: JASPAR, HOMER, HOCOMOCO and ENCODE.

JASPAR has a row for each letter, and the others a row for each position.
"""

import math
import re
from collections.abc import Iterator

import numpy as np

from gibbsite.alphabet import DNA, PROTEIN
from gibbsite.motif import Motif
from gibbsite.read.motifs.matrix import (
    NUMBER,
    FormatError,
    Line,
    Unusable,
    motif_of,
    rows_of,
    split,
)


def headed(lines: list[Line]) -> Iterator[Motif | Unusable]:
    headless, *blocks = split(lines, ">")
    if headless:
        blocks.insert(0, [headless[0]._replace(text=">"), *headless])
    for head, *body in blocks:
        if not body and head is not blocks[-1][0]:  # in the last, the file may be cut short
            yield Unusable(head, "no matrix")
            continue
        words = [
            w.strip() for w in head.text[1:].strip().split("\t" if "\t" in head.text else None)
        ]
        labels = "".join(line.text[0] for line in body if line.text[0].isalpha()).upper()
        cells = [line._replace(text=re.sub(r"^[A-Za-z]|[\[\]|:]", " ", line.text)) for line in body]
        rows = rows_of(cells, head, least=-1e3)
        homer = (
            not labels and len(words) > 2 and re.fullmatch(NUMBER, words[2]) and rows.shape[1] == 4
        )
        weighted = rows.min() < 0
        rows = _from_log_odds(rows, head) if weighted else rows
        if homer and np.allclose(rows.sum(axis=1), 1, atol=0.05):
            log_p = float(words[3]) if re.fullmatch(rf"(?=-){NUMBER}", "".join(words[3:4])) else 0
            more = {"homer_threshold": float(words[2]), "log10_p": log_p / math.log(10) or None}
            yield motif_of(head, words[1::-1], DNA.letters, rows, None, **more)
        elif _has_a_row_for_each_position(rows, labels, body, head):
            yield motif_of(head, words, DNA.letters, rows)
        else:
            yield motif_of(head, words, labels or DNA.letters, rows.T)


def _has_a_row_for_each_position(
    rows: np.ndarray, labels: str, body: list[Line], head: Line
) -> bool:
    """Of four rows and four columns, the positions are those whose sums agree."""
    if rows.shape[1] != 4 or "[" in body[0].text or sorted(labels) == list(PROTEIN.letters):
        return False
    if len(rows) != 4 or (labels and set(labels.replace("U", "T")) != set(DNA.letters)):
        return True
    if labels:  # ENCODE labels each row of probabilities with its likeliest letter
        likeliest = DNA.decode(rows.argmax(axis=1).astype(np.uint8))
        return labels == likeliest != DNA.letters and np.allclose(rows.sum(axis=1), 1, atol=0.01)
    across, down = (np.ptp(sums) <= 0.02 * sums.max() for sums in (rows.sum(1), rows.sum(0)))
    if across == down and not np.allclose(rows, rows.T):
        raise FormatError(head, "its rows could be positions or letters; label the rows A, C, G, T")
    return bool(across)


def _from_log_odds(rows: np.ndarray, head: Line) -> np.ndarray:
    """Against equal frequencies, in whichever base gives probabilities."""
    for base in math.e, 2:
        chances = base ** np.minimum(rows, 10) / 4
        for axis in 1, 0:
            if rows.shape[axis] == 4 and np.allclose(chances.sum(axis=axis), 1, atol=0.02):
                return chances
    raise FormatError(head, "counts must be not negative, and these are no log odds against 1/4")
