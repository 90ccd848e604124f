"""How many of a training set's modes its digits resolve."""

import numpy as np

from skysift.arrays import Floats
from skysift.global21.factorise import ROUND_OFF


def rounding_error(curves: Floats) -> float:
    """Tell the relative rounding error of numbers that were once float32 or short text."""
    sample = curves.flat[np.linspace(0, curves.size - 1, 64).astype(int)]
    if np.unique(np.abs(sample)).size <= 3:
        return 0.0  # so few values are exact ones, such as zeros and ones
    is_single = np.array_equal(sample, sample.astype(np.float32))
    for digits in range(1, 14):
        rounded = np.array([float(f"{value:.{digits}g}") for value in sample])
        if np.array_equal(
            sample, rounded.astype(np.float32) if is_single and digits < 7 else rounded
        ):
            return 10.0 ** (1 - digits) / np.sqrt(12)
    if is_single:
        return float(np.finfo(np.float32).eps) / np.sqrt(12)
    return 0.0


def resolution(shape: tuple[int, ...], precision: float) -> float:
    """Give the singular value, as a share of a matrix's norm, that rounding alone could make.

    Independent errors of total size e have a largest singular value near e (m^-1/2 + n^-1/2).
    """
    return max(ROUND_OFF, 2 * precision * sum(length**-0.5 for length in shape))
