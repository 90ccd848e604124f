"""The likelihood of a theory's low multipoles, from the skies of a Gibbs run (Chu et al. 2005)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri, logsumexp

from skysift.arrays import Floats, as_floats
from skysift.cmb.chain import Chain

_QUADRATURE = (np.arange(400) + 0.5) / 400


class BlackwellRao:
    """ln P(d | C_l) for the given multipoles, with α and all the others marginalised.

    A whole sky's likelihood is known in closed form. Averaging it over the sampled skies, each
    divided by its evidence under the sampler's prior, removes that prior. The average needs more
    draws as more multipoles are taken together: hundreds for a few, and many thousands for 30.

    Raises
    ------
    ValueError
        If one of `degrees` shares its bin with other multipoles.
    """

    def __init__(self, chain: Chain, degrees: Sequence[int]) -> None:
        bins = chain.bins
        if shared := sorted(set(degrees) - set(bins.single_degrees.tolist())):
            raise ValueError(f"l = {shared[0]} needs a bin of its own: pass `bins` to the sampler.")
        index = np.searchsorted(bins.starts, degrees)
        self._fiducial, self._modes = chain.fiducial[list(degrees)], bins.modes[index]
        self._power = chain.sky_power[..., index].reshape(-1, len(index))

        mean_prior = np.zeros_like(self._power)
        for share in _QUADRATURE:
            mean_prior += np.exp(
                bins.log_prior(self._power / chdtri(self._modes - 2, share), index)
            )
        self._log_evidence = np.sum(
            (1 - self._modes / 2) * np.log(self._power) + np.log(mean_prior), axis=1
        )

    def __call__(self, cl: ArrayLike) -> Floats:
        """Give ln L up to a constant, for C_l in µK² whose last axis follows `degrees`."""
        amplitudes = as_floats(cl, "uK2", "spectrum") / self._fiducial
        per_sky = -((1 / amplitudes) @ self._power.T) / 2 - self._log_evidence
        return logsumexp(per_sky, axis=-1) - np.log(amplitudes) @ self._modes / 2
