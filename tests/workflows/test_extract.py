import json
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from plain_global21 import plain_psi_squared, small_problem
from radio_files import EDGES, clean_columns, needs_edges, reordered, write_csv
from skysift.global21 import flattened_gaussian
from skysift.io.errors import InputError
from skysift.io.provenance import file_digest
from skysift.io.radio_results import read_summary
from skysift.io.table_file import open_columns
from skysift.workflows import extract as workflow
from skysift.workflows.extract import extract
from skysift.workflows.extract_report import fits_table, headline, report

PROBLEM = small_problem()
CLEAN = clean_columns()
TEMPERATURE, SIGMA = "temperature [K]", "sigma [K]"


@pytest.fixture
def run(tmp_path):
    def run(columns=CLEAN, out=None, curves=PROBLEM.foregrounds[:250], **options):
        np.save(tmp_path / "set.npy", curves)
        options = {"foreground": tmp_path / "set.npy", "realisations": 200} | options
        return extract(write_csv(tmp_path / "data.csv", columns), out, **options)

    return run


def plus(extra):
    return CLEAN | {TEMPERATURE: CLEAN[TEMPERATURE] + extra}


def test_a_good_observation_from_files_to_files(run, tmp_path):
    out = tmp_path / "out"
    found = run(out=out, prior=True, seed=3)
    summary = read_summary(out / "summary.json")
    assert (summary["accepted"], summary["suspects"], summary["warnings"]) == (True, [], [])
    assert summary["signal_has_priors"]
    assert summary["p_value"] == summary["with_priors"]["p_value"] > 0.05
    assert summary["minimum_assumption"]["modes"]["signal"] == 41
    assert summary["inputs"]["data"]["sha256"] == file_digest(tmp_path / "data.csv")
    assert (summary["seed"], summary["parameters"]["noise_scale"]) == (3, "fixed")
    assert str(tmp_path) not in json.dumps(summary)

    table = open_columns(out / "signal.csv")
    signal, high = (table.named(name).numbers() for name in ("signal", "high_95"))
    truth = PROBLEM.observe(1, np.random.default_rng(5))[1][0]
    assert np.sqrt(np.mean(((signal - truth) / (high - signal)) ** 2)) < 1
    assert np.max(high - signal) < 0.1
    np.testing.assert_array_equal(signal, found.analysis.with_priors.fit.mean["signal"])
    assert headline(found) in (out / "report.html").read_text()


def test_a_wrong_beam_is_named_and_priors_are_not_tried(run):
    found = run(clean_columns(shift=1.0), prior=True)
    assert found.summary()["with_priors"] is None
    assert "Mend the foreground" in headline(found)
    assert not found.analysis.free_signal.verdict.accepted
    assert any("ranges of its beam and sky" in note for note in report(found).notes)


def test_a_wrong_signal_is_named_and_the_free_signal_clears_the_foreground(run):
    trough = flattened_gaussian(PROBLEM.survey.frequencies, -0.5, 78, 20, 7)
    found = run(plus(PROBLEM.survey.expansion @ trough))
    assert found.summary()["suspects"] == ("signal",)
    assert found.analysis.free_signal.verdict.accepted


def test_right_shapes_of_the_wrong_size_fail_only_with_priors(run, tmp_path):
    np.save(tmp_path / "bright.npy", PROBLEM.signals + 1)
    found = run(signal=tmp_path / "bright.npy", prior=True)
    assert found.analysis.plain.verdict.accepted
    assert not found.accepted
    assert found.signal_stage is found.analysis.plain
    assert "fail with them" in headline(found)


def test_units_order_and_workers_do_not_change_the_result(run):
    order = np.arange(656)[::-1]
    columns = reordered(CLEAN, order)
    columns["frequency [GHz]"] = columns.pop("frequency [MHz]") / 1e3
    columns["temperature [mK]"] = columns.pop(TEMPERATURE) * 1e3
    with ThreadPoolExecutor(3) as executor:
        found = run(columns, curves=PROBLEM.foregrounds[:250, order], executor=executor).summary()
    expected = run().summary()
    assert (found["modes"], found["p_value"]) == (expected["modes"], expected["p_value"])
    assert found["psi2_red"] == pytest.approx(expected["psi2_red"], rel=1e-5)


def test_flagged_channels_leave_the_degrees_of_freedom_and_stay_as_gaps(run):
    kept = (np.arange(656) % 7 > 0) & (np.arange(656) % 41 != 9)
    flagged = run(plus(np.where(kept, 0, 1e9)) | {"weight": kept.astype(int)})
    deleted = run(reordered(CLEAN, kept), curves=PROBLEM.foregrounds[:250, kept])
    fit = flagged.analysis.plain.fit
    assert fit.modes == deleted.analysis.plain.fit.modes
    assert fit.chi2_red == pytest.approx(deleted.analysis.plain.fit.chi2_red)
    assert fit.psi2_red == pytest.approx(plain_psi_squared(fit.residuals), rel=1e-4)
    assert flagged.summary()["channels_used"] == kept.sum()
    assert flagged.analysis.free_signal.fit.modes["signal"] == 40


def test_weights_alone_give_the_noise_level(run):
    columns = dict(CLEAN)
    columns["weight"] = (1000 * columns.pop(SIGMA)) ** -2
    found = run(columns, prior=True).summary()
    assert found["noise_scale"] == pytest.approx(1e-3, rel=4 / np.sqrt(2 * 656))
    assert found["accepted"]
    assert found["signal_has_priors"]


def test_a_wrong_noise_level_is_never_passed_over(run):
    assert "Check the noise level" in headline(run(CLEAN | {SIGMA: CLEAN[SIGMA] / 2}))


@pytest.mark.parametrize("factor", [2, 1000])
def test_residuals_far_below_the_stated_noise_allow_no_verdict(run, tmp_path, factor):
    found = run(CLEAN | {SIGMA: CLEAN[SIGMA] * factor}, tmp_path / "out", prior=True)
    assert not read_summary(tmp_path / "out/summary.json")["accepted"]
    assert re.match("No verdict.*of the stated noise.*Check", headline(found))
    assert "pass" not in headline(found)
    assert [row[-1] for row in fits_table(found).rows] == ["none", "none"]


@pytest.mark.parametrize("style", ["%.2g", "%.3g", "%.5g", "%.0f"])
@pytest.mark.parametrize("noise_scale", ["fixed", "infer"])
def test_a_coarsely_rounded_set_never_passes(run, style, noise_scale):
    rounded = np.char.mod(style, PROBLEM.foregrounds[:250]).astype(float)
    found = run(curves=rounded, noise_scale=noise_scale)
    assert not found.accepted
    assert re.search("'foreground' are rounded", headline(found))


@pytest.mark.parametrize("disguise", [np.float32, lambda curves: curves / 0.9999999])
@pytest.mark.parametrize("noise_scale", ["fixed", "infer"])
def test_rounding_that_a_cast_or_a_factor_hides_allows_no_verdict(run, disguise, noise_scale):
    found = run(curves=disguise(PROBLEM.foregrounds.round(1)), noise_scale=noise_scale)
    assert re.match("No verdict.*digits", headline(found))


def test_single_precision_is_enough_here(run):
    found = run(curves=PROBLEM.foregrounds[:250].astype(np.float32))
    assert (found.accepted, found.warnings) == (True, [])


def test_the_columns_and_units_that_were_used_are_reported(run, tmp_path):
    columns = dict(CLEAN)
    columns["T"], columns["err (mK)"] = columns.pop(TEMPERATURE), 1e3 * columns.pop(SIGMA)
    run(columns, tmp_path / "out")
    used = read_summary(tmp_path / "out/summary.json")["columns"]
    assert {(c["file"], c["meaning"], c["column"], c["unit"], c["unit_from"]) for c in used} >= {
        ("data.csv", "temperature", "T", "K", "assumed"),
        ("data.csv", "sigma", "err (mK)", "mK", "file"),
        ("set.npy", "curves", "curves", "K", "assumed"),
    }
    page = (tmp_path / "out/report.html").read_text()
    assert "err (mK)" in page
    assert file_digest(tmp_path / "set.npy") in page


def test_a_single_spectrum_carries_its_warning(run):
    found = run(reordered(CLEAN, slice(41)), curves=PROBLEM.foregrounds[:250, :41])
    assert "a wrong beam can pass" in found.warnings[0]
    assert "several spectra" in found.analysis.free_signal


def test_a_third_component_and_users_names_stay_text(run, tmp_path):
    phases = np.random.default_rng(1).uniform(0, 7, (101, 1))
    ripples = 0.1 * np.sin(PROBLEM.survey.frequencies / 2 + phases)
    path, name = tmp_path / "<b>ripple&.npy", r"<i>$\nope$"
    np.save(path, ripples[1:])
    columns = plus(PROBLEM.survey.expansion @ ripples[0])
    assert not run(columns).accepted
    found = run(columns, tmp_path / "out", components={name: path})
    assert found.accepted
    assert found.analysis.plain.fit.modes[name] == 2
    page = (tmp_path / "out/report.html").read_text()
    assert "&lt;b&gt;ripple&amp;.npy" in page
    assert "<b>" not in page
    assert "<i>" not in page


def test_a_saved_reference_gives_the_same_verdict_and_bands(run, tmp_path):
    first = run(out=tmp_path / "out", prior=True)
    saved = tmp_path / "out/reference.npz"
    again = run(reference=saved, prior=True, seed=9)
    assert again.summary()["with_priors"] == first.summary()["with_priors"]
    np.testing.assert_array_equal(again.signal_stage.band(0.9), first.signal_stage.band(0.9))
    with pytest.raises(InputError, match=r"reference.npz: .*the noise or the flag differs"):
        run(CLEAN | {SIGMA: CLEAN[SIGMA] * 1.01}, reference=saved)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"curves": PROBLEM.foregrounds[:10]}, "set.npy: .*too small for a verdict: its 10 curves"),
        ({"curves": PROBLEM.foregrounds * 1e3}, "set.npy: .*--unit foreground"),
        ({"columns": {k: v for k, v in CLEAN.items() if k != SIGMA}}, "data.csv: no column.*sigma"),
        ({"columns": CLEAN | {"frequency [MHz]": CLEAN["frequency [MHz]"] * 3}}, "10 to 240 MHz"),
        ({"realisations": 10**9}, "realisations must be from 100 to 200,000"),
        ({"significance": 1e-3}, "realisations must be from 2,000"),
        ({"max_modes": 1000}, "max_modes must be from 1 to 128"),
        ({"polynomial": 5}, "either by --foreground"),
        ({"units": {"foregrund": "K"}}, "--unit takes one of"),
        ({"components": {"signal": "x.npy"}}, "cannot be named 'signal'"),
    ],
)
def test_refusals_write_nothing(run, tmp_path, options, cause):
    with pytest.raises(ValueError, match=cause):
        run(out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_too_many_frequencies_for_a_model_are_refused_before_the_fit(run, monkeypatch):
    monkeypatch.delattr(workflow, "analyse")
    columns = {"freq": np.linspace(50, 100, 5000), "T": np.ones(5000), "sigma": np.ones(5000)}
    with pytest.raises(InputError, match=r"5,000 frequencies, and the limit .* is 4,096"):
        run(columns, foreground=None, polynomial=5, signal_model="flattened-gaussian")


def test_signals_in_millikelvin_need_their_unit(run, tmp_path):
    np.save(tmp_path / "signals.npy", 1e3 * PROBLEM.signals)
    with pytest.raises(InputError, match="--unit signal mK"):
        run(signal=tmp_path / "signals.npy")
    assert run(signal=tmp_path / "signals.npy", units={"signal": "mK"}).accepted


@needs_edges
def test_the_edges_file_as_published(tmp_path):
    summary = extract(
        EDGES,
        tmp_path / "out",
        polynomial=5,
        columns={"temperature": "a: Tsky"},
        signal_model="flattened-gaussian",
        realisations=200,
    ).summary()
    assert (summary["channels"], summary["channels_used"]) == (128, 123)
    assert 0.015 < summary["noise_scale"] < 0.03
    assert not summary["accepted"]  # no standard signal is as deep and flat as this one
    assert summary["signal_model"]["parameters"]["centre [MHz]"]["best"] == pytest.approx(78, abs=1)
    assert len(open_columns(tmp_path / "out/posterior.csv").columns) == 4
