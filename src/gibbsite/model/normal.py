"""The normal distribution's far tail."""

import math


def log_normal_tail(z: float) -> float:
    """Log P(Z >= z), also where no float could hold that probability."""
    if z < 30:
        return math.log(math.erfc(z / math.sqrt(2)) / 2)
    return -z * z / 2 - math.log(z * math.sqrt(2 * math.pi))
