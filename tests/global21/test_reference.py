from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from multiprocessing import get_context

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from plain_global21 import small_problem
from skysift.global21 import (
    Component,
    Extractor,
    TooFewCurvesError,
    bias_statistic,
    flattened_gaussian,
)

PROBLEM = small_problem()
TROUGH = flattened_gaussian(PROBLEM.survey.frequencies, -0.2, 78, 20, 7)
SETTINGS = {"plain": {}, "priors": {"prior": True}, "inferred noise": {"noise_scale": "infer"}}

any_setting = pytest.mark.parametrize("setting", SETTINGS)


@cache
def reference_for(setting):
    return PROBLEM.extractor(**SETTINGS[setting]).reference(5000, rng=np.random.default_rng(1))


@cache
def fresh_fits(setting):
    data, signals = PROBLEM.observe(4000, np.random.default_rng(2))
    return reference_for(setting).extractor.fit(data), signals


def verdict_on(setting, count=100, **departure):
    reference = reference_for(setting)
    data = PROBLEM.observe(count, np.random.default_rng(3), **departure)[0]
    return reference.judge(reference.extractor.fit(data))


@any_setting
def test_fresh_data_raise_false_alarms_at_the_stated_rate(setting):
    verdict = reference_for(setting).judge(fresh_fits(setting)[0])
    assert 0.035 < np.mean(~verdict.accepted) < 0.065
    assert 0.46 < np.mean(verdict.p_value < 0.5) < 0.54
    for accepted, suspects, reasons in zip(
        verdict.accepted, verdict.suspects, verdict.reasons, strict=True
    ):
        assert accepted == (not suspects) == (not reasons)


def test_rejecting_on_any_single_test_would_raise_too_many():
    singles = reference_for("priors").judge(fresh_fits("priors")[0]).p_values
    assert np.mean(np.minimum(singles["chi2_red"], singles["psi2_red"]) <= 0.05) > 0.065


@any_setting
@pytest.mark.parametrize("level", [0.68, 0.95])
def test_bands_hold_their_level(setting, level):
    fits, signals = fresh_fits(setting)
    low, high = reference_for(setting).band(fits, "signal", level)
    held = bias_statistic((low + high) / 2 - signals, (high - low) / 2) < 1
    assert held.mean() == pytest.approx(level, abs=0.03)


def test_raw_errors_would_not():
    fits, signals = fresh_fits("plain")
    assert np.mean(bias_statistic(fits.mean["signal"] - signals, fits.std["signal"]) < 1) < 0.6


def test_a_wide_components_bias_comes_from_the_same_realisations(monkeypatch):
    def reference():
        return PROBLEM.extractor(prior=True).reference(300, rng=np.random.default_rng(0))

    at_once = reference()
    monkeypatch.setattr("skysift.global21.reference._NARROW", 0)
    later = reference()
    for name in "foreground", "signal":
        assert_array_equal(later.bias_statistics(name), at_once.bias_statistics(name))


def test_the_foreground_has_a_band_too():
    rng = np.random.default_rng(4)
    foregrounds = PROBLEM.beams(1000, rng)
    data = foregrounds + rng.choice(PROBLEM.fresh_signals, 1000) @ PROBLEM.survey.expansion.T
    reference = reference_for("plain")
    fits = reference.extractor.fit(data + PROBLEM.noise * rng.standard_normal(data.shape))
    low, high = reference.band(fits, "foreground", 0.68)
    held = bias_statistic((low + high) / 2 - foregrounds, (high - low) / 2) < 1
    assert held.mean() == pytest.approx(0.68, abs=0.05)


@any_setting
@pytest.mark.parametrize(
    ("departure", "culprit"), [({"shift": 2}, "foreground"), ({"extra_signal": TROUGH}, "signal")]
)
def test_an_inadequate_set_is_rejected_and_named(setting, departure, culprit):
    verdict = verdict_on(setting, **departure)
    assert np.mean(~verdict.accepted) > 0.9
    assert np.mean([culprit in suspects for suspects in verdict.suspects]) > 0.9
    assert np.mean([suspects == (culprit,) for suspects in verdict.suspects]) > 0.7


def test_noise_above_the_stated_level_is_rejected_and_named():
    rng = np.random.default_rng(5)
    data = PROBLEM.observe(1, rng)[0][0] + PROBLEM.noise * rng.standard_normal(PROBLEM.noise.size)
    verdict = reference_for("plain").judge(reference_for("plain").extractor.fit(data))
    assert verdict.accepted is False
    assert verdict.p_value < 0.001
    assert "noise may be wrong" in verdict.reasons[-1]


def test_a_set_of_low_rank_may_end_on_its_last_mode():
    rng = np.random.default_rng(6)
    modes = 10 * rng.standard_normal((3, 80))
    extractor = Extractor({"set": Component(rng.standard_normal((100, 3)) @ modes)}, np.ones(80))
    fits = extractor.fit(rng.standard_normal((1000, 3)) @ modes + rng.standard_normal((1000, 80)))
    assert fits.at_edge.mean() > 0.9
    assert 0.03 < np.mean(~extractor.reference(2000, rng=rng).judge(fits).accepted) < 0.07


def test_a_fit_on_a_last_mode_that_the_reference_seldom_reaches_is_rejected():
    rng = np.random.default_rng(7)
    curves = rng.standard_normal((300, 80)) * 100 * 0.3 ** np.arange(80)
    extractor = Extractor({"set": Component(curves, max_modes=20)}, np.ones(80))
    fit = extractor.fit(20 * extractor.bases["set"].modes[19] + rng.standard_normal(80))
    verdict = extractor.reference(2000, rng=rng).judge(fit)
    assert verdict.p_value < 0.01
    assert any("last mode of 'set'" in reason for reason in verdict.reasons)


def test_fixed_bases_are_judged_by_chi_squared():
    rng = np.random.default_rng(8)
    extractor = Extractor({"line": Component.fixed([np.ones(50), np.arange(50)])}, np.ones(50))
    reference = extractor.reference(2000, rng=rng)
    assert (
        0.03
        < np.mean(~reference.judge(extractor.fit(rng.normal(9, 1, (2000, 50)))).accepted)
        < 0.07
    )
    assert not reference.judge(extractor.fit(np.arange(50) ** 2)).accepted


def test_a_small_set_gets_no_verdict_because_it_would_cry_wolf():
    rng = np.random.default_rng(9)
    extractor = PROBLEM.extractor(curves=10)
    with pytest.raises(TooFewCurvesError, match=r"'foreground' is too small.*10 curves"):
        extractor.reference(rng=rng)
    forced = extractor.reference(1000, rng=rng, curves_per_mode=0)
    assert np.mean(~forced.judge(extractor.fit(PROBLEM.observe(500, rng)[0])).accepted) > 0.15


def test_the_reference_does_not_depend_on_who_computes_it():
    extractor, steps = PROBLEM.extractor(prior=True), []
    with ThreadPoolExecutor(3) as threads, ProcessPoolExecutor(1, get_context("spawn")) as process:
        first, *others = (
            extractor.reference(
                600,
                rng=np.random.default_rng(0),
                executor=executor,
                progress=lambda *a: steps.append(a),
            )
            for executor in (None, threads, process)
        )
    assert steps[:3] == [(1, 3), (2, 3), (3, 3)]
    for other in others:
        assert_array_equal(other.psi2_red, first.psi2_red)
        assert_array_equal(
            other.without_priors.modes["signal"], first.without_priors.modes["signal"]
        )


def test_a_reference_refuses_fits_that_it_cannot_judge():
    rng = np.random.default_rng(10)
    data = PROBLEM.observe(1, rng)[0][0]
    reference = reference_for("plain")
    assert reference.judge(PROBLEM.extractor().fit(data)).p_value > 0  # an equal extractor will do
    for other in (PROBLEM.extractor(prior=True), PROBLEM.extractor(2 * PROBLEM.noise)):
        with pytest.raises(ValueError, match="extractors that differ"):
            reference.judge(other.fit(data))

    guessing = PROBLEM.extractor(PROBLEM.noise / 10, noise_scale="infer")
    fit = guessing.fit(data)
    with pytest.raises(ValueError, match=r"noise_scale=fit\.noise_scale"):
        guessing.reference(100, rng=rng).judge(fit)
    assert guessing.reference(100, rng=rng, noise_scale=fit.noise_scale).judge(fit).p_value > 0


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda r, fit: r.band(fit, "signal", 95), "between 0 and 1"),
        (lambda r, fit: r.band(fit, "sky"), "no component 'sky'"),
        (lambda r, fit: r.judge(fit, 5), "between 0 and 1"),
        (lambda r, fit: r.judge(fit, 1e-6), "too few"),
        (lambda r, fit: r.extractor.reference(10, rng=None), "100 realisations"),
        (lambda r, fit: r.extractor.reference(rng=None, noise_scale=2), "unless the extractor"),
    ],
)
def test_bad_input_is_refused_with_its_cause(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake(reference_for("plain"), fresh_fits("plain")[0][0])


@pytest.mark.parametrize("setting", ["plain", "inferred noise"])
def test_a_reference_that_cannot_fit_its_own_curves_accepts_nothing(setting):
    components = {
        "foreground": Component(PROBLEM.foregrounds, max_modes=3),
        "signal": Component(PROBLEM.signals, PROBLEM.survey.expansion, max_modes=3),
    }
    extractor = Extractor(components, PROBLEM.noise, **SETTINGS[setting])
    fits = extractor.fit(PROBLEM.observe(20, np.random.default_rng(3))[0])
    reference = extractor.reference(
        200, rng=np.random.default_rng(1), noise_scale=np.median(fits.noise_scale)
    )
    verdict = reference.judge(fits)
    assert not verdict.accepted.any()
    assert all("max_modes" in reasons[0] for reasons in verdict.reasons)


def test_overstated_noise_is_never_accepted():
    extractor = PROBLEM.extractor()
    lenient = Extractor(extractor.components, 1.5 * PROBLEM.noise)
    fits = lenient.fit(PROBLEM.observe(50, np.random.default_rng(3))[0])
    verdict = lenient.reference(200, rng=np.random.default_rng(1)).judge(fits)
    assert not verdict.accepted.any()
    assert all("of the stated noise" in reasons[0] for reasons in verdict.reasons)


@any_setting
def test_adequate_sets_leave_no_doubt(setting):
    assert not any(reference_for(setting).judge(fresh_fits(setting)[0]).doubts)
