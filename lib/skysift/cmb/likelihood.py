"""One map's χ² as a quadratic function of the sky.

The sky is held in units of a fiducial spectrum, s_lm = √C_l u_lm. With G = b_l √C_l, the χ² at
the quoted noise level (β of Groeneboom Eq. 4) is ``data_norm - 2 pull·u + u·precision(u)``.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skysift.arrays import Floats
from skysift.cmb import harmonics
from skysift.cmb.whitening import WhitenedMap


@dataclass(frozen=True, eq=False)
class NoisePrecision:
    """The operator G Yᵀ N⁻¹ Y G, with the templates projected out of N⁻¹."""

    grid: harmonics.Grid
    weights: Floats
    response: Floats
    templates: Floats

    def __call__(self, sky: Floats) -> Floats:
        """Apply the operator to a harmonic vector."""
        result = self.grid.reweight(sky * self.response, self.weights)
        result *= self.response
        result -= (self.templates @ sky) @ self.templates
        return result

    def coarsened(self, lmax: int, weight_harmonics: Floats) -> NoisePrecision:
        """Give the block of the operator up to `lmax`, on a smaller grid.

        Multipoles l and l' couple through the weights' harmonics up to l + l' only, so the block
        is exact for all pairs whose sum lies within `weight_harmonics`.
        """
        grid = harmonics.gauss_grid(2 * harmonics.lmax_of(weight_harmonics))
        weights = (grid.synthesise(weight_harmonics) * grid.areas()).astype(self.weights.dtype)
        block = harmonics.size(lmax)
        return NoisePrecision(
            grid, weights, self.response[:block], self.templates[:, :block].copy()
        )


class MapLikelihood:
    """The terms of one map's χ², for skies up to the last multipole of `cl`."""

    def __init__(self, whitened: WhitenedMap, cl: Floats, dtype: Any) -> None:
        self.degrees_of_freedom = whitened.degrees_of_freedom
        self.data_norm = float(whitened.values @ whitened.values)
        self.response = whitened.response(cl)
        self.depths = whitened.depths
        self._grid = whitened.grid
        self._root_weights = whitened.root_weights.astype(dtype)
        self._mode_response = harmonics.per_mode(self.response, dtype)
        self._map_templates = whitened.templates.astype(dtype)

        self.pull = self._to_sky(whitened.values.astype(dtype))
        self.precision = NoisePrecision(
            self._grid,
            self._root_weights**2,
            self._mode_response,
            np.array([self._to_sky(template) for template in self._map_templates]),
        )

    def random_pull(self, rng: np.random.Generator) -> Floats:
        """Draw a harmonic vector whose covariance is `precision`."""
        noise = rng.standard_normal(self._grid.pixels, dtype=self._root_weights.dtype)
        return self._to_sky(noise) - (self._map_templates @ noise) @ self.precision.templates

    def weight_harmonics(self, lmax: int) -> Floats:
        """Give the harmonics of the inverse noise variance per steradian."""
        return self._grid.adjoint(self._root_weights.astype(float) ** 2, lmax)

    def _to_sky(self, whitened_values: Floats) -> Floats:
        lmax = len(self.response) - 1
        return self._mode_response * self._grid.adjoint(whitened_values * self._root_weights, lmax)
