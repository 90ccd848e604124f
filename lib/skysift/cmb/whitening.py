"""A map in units of its noise, with the monopole, the dipole and any templates removed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.linalg

from skysift.arrays import Floats
from skysift.cmb import harmonics, survey
from skysift.cmb.observation import Observation

_DEPTH_CLASSES = 24
_DEPENDENT = 1e-11  # eigenvalue of the templates' correlation matrix below which one adds nothing


@dataclass(frozen=True, eq=False)
class WhitenedMap:
    """N^-½ d, projected off the templates.

    Projecting a template out is the same as marginalising its amplitude under a flat prior.

    Attributes
    ----------
    root_weights
        N^-½, zero in unused pixels.
    templates
        Orthonormal rows that span the whitened templates.
    """

    observation: Observation
    grid: harmonics.Grid
    root_weights: Floats
    templates: Floats
    values: Floats

    @classmethod
    def of(cls, observation: Observation) -> WhitenedMap:
        """Whiten an observation."""
        root_weights = np.sqrt(observation.weights)
        directions = harmonics.pixel_directions(observation.nside).T
        shapes = np.vstack([np.ones_like(root_weights), directions, observation.templates])
        shapes *= root_weights
        templates = _orthonormal_rows(shapes)
        values = root_weights * observation.temperature
        for _ in range(2):  # the second pass removes what round-off left of a 2.7 K monopole
            values -= (templates @ values) @ templates
        grid = harmonics.healpix_grid(observation.nside)
        return cls(observation, grid, root_weights, templates, values)

    @property
    def degrees_of_freedom(self) -> int:
        """The pixels in use, less one for each template: n of Groeneboom Eq. 4."""
        return self.observation.pixels_used - len(self.templates)

    @cached_property
    def depths(self) -> Floats:
        """The inverse noise power, 1 / N_l, in equal parts of the sky from shallow to deep."""
        density = np.sort(self.observation.weights) / self.observation.pixel_area
        running = np.concatenate([[0], np.cumsum(density)])
        edges = np.linspace(0, density.size, _DEPTH_CLASSES + 1)
        return np.diff(np.interp(edges, np.arange(running.size), running)) / edges[1]

    def smoothed(self, sky: Floats) -> Floats:
        """Give a harmonic vector as this map's beam and pixels would see it."""
        return survey.observe(sky, self.observation.beam, self.observation.nside)

    def residual(self, sky: Floats) -> Floats:
        """Give the whitened map less a sky, which is a harmonic vector without the beam."""
        model = self.root_weights * self.smoothed(sky)
        return self.values - model + (self.templates @ model) @ self.templates

    def noise_spectrum(self, values: Floats, lmax: int) -> Floats:
        """Give the spectrum of a whitened map, scaled so that noise alone gives α at every l."""
        power = harmonics.power_spectrum(self.grid.adjoint(values.astype(np.float32), lmax))
        return power * 4 * np.pi / self.observation.pixels_used

    def response(self, cl: Floats) -> Floats:
        """Give b_l √C_l for each multipole of `cl`, which is zero for l = 0 and 1."""
        beam = self.observation.beam[: len(cl)]
        response = np.pad(beam, (0, len(cl) - len(beam))) * np.sqrt(cl)
        response[:2] = 0
        return response


def _orthonormal_rows(rows: Floats) -> Floats:
    # Twice through the small Gram matrix is as accurate as a QR of the rows, and far quicker.
    for _ in range(2):
        gram = rows @ rows.T
        norms = np.sqrt(np.diag(gram)).clip(np.finfo(float).tiny ** 0.5)
        strengths, axes = scipy.linalg.eigh(gram / np.outer(norms, norms))
        kept = strengths > _DEPENDENT
        rows = (axes[:, kept] / np.sqrt(strengths[kept]) / norms[:, None]).T @ rows
    return rows
