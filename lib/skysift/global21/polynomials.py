"""A fixed foreground basis, for use with `Component.fixed`."""

import numpy as np
from numpy.polynomial import legendre

from skysift.arrays import Floats, in_unit

_INDEX = -2.5


def log_polynomial(frequencies: Floats, terms: int) -> Floats:
    """Return ν^-2.5 times polynomials in ln ν of degree 0 to `terms` - 1, one a row.

    They are Legendre polynomials over the band, which stay distinct where powers would not.
    """
    logs = np.log(in_unit(frequencies, "MHz", "frequency"))
    if terms < 1 or not np.ptp(logs) > 0:
        raise ValueError("A polynomial needs one term or more, and two frequencies or more.")
    centred = logs - (logs.max() + logs.min()) / 2
    return np.exp(_INDEX * centred) * legendre.legvander(centred / centred.max(), terms - 1).T
