"""Arrays that carry a unit or a mask, passed straight to the library."""

import astropy.units as u
import numpy as np
import pytest
from astropy.table import Column
from astropy.utils.masked import Masked

from noise_files import FWHM, arrays
from plain_global21 import small_problem
from skysift.cmb import Observation, gaussian_beam, wiener_filter
from skysift.global21 import (
    Component,
    Extractor,
    ForegroundModel,
    Survey,
    bias_statistic,
    flattened_gaussian,
    gaussian_index,
    psi_squared,
    quadratic_fwhm,
    tanh_signal,
    turning_point_signal,
)
from skysift.global21.nonlinear import SignalModel
from skysift.io.cmb_data import lcdm_spectrum
from skysift.io.haslam import haslam_map
from skysift.io.signals import physical_signals

PROBLEM = small_problem()
DATA = PROBLEM.observe(1, np.random.default_rng(0))[0][0]
CURVES, FREQUENCIES = PROBLEM.foregrounds[:100], PROBLEM.survey.frequencies
BAD = np.arange(DATA.size) % 9 == 0


def fit(curves=CURVES, noise=PROBLEM.noise, data=DATA):
    signal = Component(PROBLEM.signals[:100], PROBLEM.survey.expansion, max_modes=5)
    components = {"foreground": Component(curves, max_modes=8), "signal": signal}
    return Extractor(components, noise, prior=True).fit(data)


def observed(plain, unit):
    temperature, hits, _ = arrays()
    observation = Observation(
        plain(temperature, u.uK, unit), plain(300 / hits**0.5, u.uK, unit), gaussian_beam(FWHM, 30)
    )
    return wiener_filter(observation, plain(lcdm_spectrum(), u.uK**2, unit**2), tolerance=1e-6)


def foreground(q):
    survey = Survey(q(FREQUENCIES, u.MHz, u.Hz), q([[0, 60]], u.deg, u.rad), q([30], u.deg, u.rad))
    model = ForegroundModel(q(haslam_map(8), u.K, u.mK), survey, q(408, u.MHz, u.GHz))
    index = gaussian_index(q(model.colatitudes, u.deg, u.rad), -2.5, 0.1, q(5, u.deg, u.rad))
    curve = model.curves(q(60, u.deg, u.rad), index)
    return survey.noise(q(curve, u.K, u.mK), q(10, u.h, u.s), q(1, u.MHz, u.kHz))


STEPS = (20, 20, 4), (1000, 10, 3), (1, 8, 2)
CALLS = {
    "curves": lambda q: fit(curves=q(CURVES, u.K, u.mK)).mean["signal"],
    "a list of curves": lambda q: fit(curves=list(q(CURVES, u.K, u.mK))).mean["signal"],
    "noise": lambda q: fit(noise=q(PROBLEM.noise, u.K, u.mK)).chi2_red,
    "data": lambda q: fit(data=q(DATA, u.K, u.mK)).mean["signal"],
    "in a masked array": lambda q: (
        fit(noise=np.ma.array(q(PROBLEM.noise, u.K, u.mK), mask=BAD)).chi2_red
    ),
    "a table's column": lambda q: fit(noise=Column(q(PROBLEM.noise, u.K, u.mK))).chi2_red,
    "foreground": foreground,
    "map": lambda q: observed(q, u.mK),
    "beam": lambda q: gaussian_beam(q(5, u.deg, u.arcmin), 30),
    "widths": lambda q: quadratic_fwhm([90, -0.2, 0], q(FREQUENCIES, u.MHz, u.GHz)),
    "packaged": lambda q: physical_signals(q(FREQUENCIES, u.MHz, u.GHz))[0],
    "trough": lambda q: flattened_gaussian(
        q(FREQUENCIES, u.MHz, u.GHz), q(-0.5, u.K, u.mK), 78, q(19, u.MHz, u.kHz), 7
    ),
    "tanh": lambda q: tanh_signal(q(FREQUENCIES, u.MHz, u.GHz), *STEPS),
    "turning points": lambda q: turning_point_signal(
        q(FREQUENCIES, u.MHz, u.GHz), [(50, 0), (q(80, u.MHz, u.GHz), q(-0.1, u.K, u.mK))]
    ),
    "model": lambda q: SignalModel.flattened_gaussian(q(FREQUENCIES, u.MHz, u.GHz)).bounds[
        "centre [MHz]"
    ],
    "bias": lambda q: bias_statistic(q(DATA, u.K, u.mK), DATA),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_quantity_is_converted(call):
    plain = call(lambda values, unit, other: values)
    converted = call(lambda values, unit, other: u.Quantity(values, unit).to(other))
    assert not isinstance(converted, u.Quantity)
    np.testing.assert_allclose(converted, plain, rtol=1e-5, atol=1e-5 * np.abs(plain).max())


def test_a_quantity_of_another_kind_is_refused_by_name():
    with pytest.raises(ValueError, match=r"noise is in Jy.*K"):
        fit(noise=PROBLEM.noise * u.Jy)


@pytest.mark.parametrize("masked", [np.ma.masked_array, lambda x, mask: Masked(x * u.K, mask)])
@pytest.mark.parametrize("which", ["curves", "noise", "data"])
def test_masked_values_are_flagged(masked, which):
    values = {"curves": CURVES, "noise": PROBLEM.noise, "data": DATA}[which]
    given = masked(np.where(BAD, 1e9, values), np.broadcast_to(BAD, values.shape).copy())
    found, expected = fit(**{which: given}), fit(noise=np.where(BAD, np.inf, PROBLEM.noise))
    np.testing.assert_array_equal(np.isnan(found.residuals), BAD)
    np.testing.assert_allclose(found.mean["signal"], expected.mean["signal"], atol=1e-6)


def test_masked_residuals_are_gaps():
    residuals = np.random.default_rng(0).normal(size=BAD.size) + 100 * BAD
    assert psi_squared(np.ma.masked_array(residuals, BAD)) == psi_squared(residuals, ~BAD)
