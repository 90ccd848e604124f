"""When a reference cannot judge a fit, whatever its p-value, and what to check then."""

import numpy as np

from skysift.arrays import Floats
from skysift.global21.basis import Basis
from skysift.global21.statistics import PSI2_VARIANCE

_FAR_FROM_ONE, _SIGMAS = 0.2, 3.0  # a typical misfit must exceed 1 by both to count
_QUIET = 0.8  # of the reference's least χ², which noise of the stated level does not reach


def coarse_rounding(bases: dict[str, Basis], noise_scale: float) -> list[str]:
    """Name each set whose rounding errors hide a mode that stands above the noise."""
    return [
        f"The curves of {name!r} are rounded too coarsely for data this quiet: only "
        f"{basis.resolved} of their modes can be used. Save them with all their digits."
        for name, basis in bases.items()
        if not basis.component.is_fixed
        and basis.precision
        and np.any(basis.strengths[basis.resolved :] > noise_scale)
    ]


def poor_reference(chi2_red: Floats, psi2_red: Floats, channels: int) -> list[str]:
    """Say so if even data made from the training sets leave more than noise."""
    misfits = ("χ²", np.median(chi2_red), 2.0), ("ψ²", np.median(psi2_red), PSI2_VARIANCE)
    return [
        f"Even data made from the training sets are fitted with {symbol} = {typical:.3g}, so they "
        "are no yardstick. Check that the curves are not rounded to too few digits, that there are "
        "enough of them, that max_modes is high enough, and that the noise is not understated."
        for symbol, typical, variance in misfits
        if typical > 1 + max(_FAR_FROM_ONE, _SIGMAS * np.sqrt(variance / channels))
    ][:1]


def quiet_residuals(chi2_red: Floats, simulated: Floats) -> dict[int, str]:
    """Describe each fit, by its row, whose residuals are well below the stated noise."""
    return {
        row: f"The residuals are only {chi2_red[row] ** 0.5:.2g} of the stated noise, which would "
        "hide a fault. Check the noise and its unit, or infer its scale."
        for row in np.flatnonzero(chi2_red < _QUIET * simulated.min()).tolist()
    }
