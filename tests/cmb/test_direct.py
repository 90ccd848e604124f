"""The direct estimate on maps that healpy made, with what real maps hold beside their noise."""

import healpy as hp
import numpy as np
import pytest

from skysift.cmb import Observation, direct_estimate
from skysift.io.cmb_data import lcdm_spectrum

NSIDE, LMAX = 32, 80
X, _, Z = hp.pix2vec(NSIDE, np.arange(12 * NSIDE**2))
RMS = 10 - 4 * Z**2
BEAM = hp.gauss_beam(np.radians(6), LMAX)
BAND = np.abs(Z + 0.3 * X) > 0.2
HOLES = BAND & (np.random.default_rng(0).random(Z.size) > 0.02)
DUST = np.random.default_rng(1).lognormal(size=Z.size)


def sky(rng):
    degree, order = hp.Alm.getlm(LMAX)
    parts = rng.normal(size=(2, degree.size))
    white = np.where(order, (parts[0] + 1j * parts[1]) / np.sqrt(2), parts[0])
    return hp.alm2map(white * (BEAM * lcdm_spectrum()[: LMAX + 1] ** 0.5)[degree], NSIDE)


@pytest.mark.parametrize(
    ("beside_noise", "options"),
    [
        pytest.param(lambda rng: 3360 * X, {"mask": BAND}, id="dipole"),
        pytest.param(lambda rng: 8 * DUST, {"mask": BAND, "templates": DUST}, id="template"),
        pytest.param(sky, {}, id="sky"),
        pytest.param(sky, {"mask": HOLES}, id="sky, a cut and holes"),
    ],
)
def test_only_the_noise_is_measured(beside_noise, options):
    """Each map is set beside its own noise, so that the noise's scatter drops out."""
    rng, used, pulls = np.random.default_rng(2), options.get("mask", np.isfinite(Z)), []
    for noise in rng.normal(scale=1.5**0.5 * RMS, size=(20, Z.size)):
        found = direct_estimate(Observation(beside_noise(rng) + noise, RMS, BEAM, **options))
        power = hp.anafast(used * noise, iter=0)[LMAX + 1 :].mean()
        pulls.append(
            (found.alpha - power / np.mean(used * RMS**2) / hp.nside2pixarea(NSIDE)) / found.sd
        )
    assert np.sqrt(np.mean(np.square(pulls))) < 0.35
