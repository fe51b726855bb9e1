"""Records that are in both an input and its control, told by their letters."""

import logging

import numpy as np

from gibbsite.errors import InputError

log = logging.getLogger(__name__)


def shared_records(ours: np.ndarray, theirs: np.ndarray, notice: bool) -> np.ndarray:
    """Which of the control's records the input has too, from the fingerprints of both."""
    shared = np.isin(theirs.min(axis=1), ours.min(axis=1))
    if notice and shared.all():
        raise InputError("the control holds only records of the input")
    if notice and shared.any():
        log.info(f"Left {shared.sum():,} records out of the control, since the input has them too.")
    return shared
