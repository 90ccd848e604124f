import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from skysift.global21 import Component, Extractor
from skysift.io.errors import InputError
from skysift.io.radio_results import EXTRACT_SUMMARY, read_summary
from skysift.io.saved_reference import REFERENCE, load_reference, save_reference
from skysift.io.stored import Format
from skysift.io.training_sets import TRAINING_SET, read_training_set

STORED = Path(__file__).parents[1] / "data/stored"
PLACES = np.linspace(1, 2, 40)
NOISE = np.full(40, 0.01)
DATA = 100 * PLACES**-2.5 + np.sin(9.2 * PLACES) + 0.014 * np.sin(np.arange(40.0) ** 2)


def toy(noise=NOISE, amplitude=100.0, name="signal", **settings):
    """The kept reference was made for this extractor, so it must not change."""
    steps = np.linspace(0, 1, 80)[:, None]
    components = {
        "foreground": Component(amplitude * PLACES ** (-2.4 - 0.2 * steps)),
        name: Component(np.sin((9 + 0.5 * steps) * PLACES)),
    }
    return Extractor(components, noise, **{"prior": True} | settings)


@cache
def reference():
    return toy().reference(100, rng=np.random.default_rng(0))


@pytest.fixture
def saved(tmp_path):
    save_reference(tmp_path / "reference.npz", reference())
    return tmp_path / "reference.npz"


@pytest.mark.parametrize("prior", [True, False])
def test_a_loaded_reference_judges_as_the_saved_one(saved, prior):
    original = reference() if prior else reference().without_priors
    loaded = load_reference(saved, toy(prior=prior))
    for data in DATA, DATA + np.sin(14 * PLACES):
        fit = loaded.extractor.fit(data)
        assert loaded.judge(fit) == original.judge(fit)
        np.testing.assert_array_equal(loaded.band(fit, "signal"), original.band(fit, "signal"))
    with pytest.raises(ValueError, match=r"bands for \['signal'\]"):
        loaded.band(fit, "foreground")


def test_round_off_is_no_difference(saved):
    assert len(load_reference(saved, toy(amplitude=100 + 1e-12)).chi2_red) == 100


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"noise": NOISE * 1.001}, "noise or the flag differs in 40 of 40"),
        ({"noise": np.append(np.inf, NOISE[1:])}, "differs in 1 of 40"),
        ({"amplitude": 100.00001}, "curves of 'foreground' differ"),
        ({"name": "other"}, "components was"),
        ({"centre": True}, "centre of 'foreground' was False, and is now True"),
        ({"prior": False, "noise_scale": "infer"}, "noise_scale was fixed"),
    ],
)
def test_other_inputs_are_refused_with_the_reason(saved, change, reason):
    with pytest.raises(InputError, match=f"made for other inputs: .*{reason}"):
        load_reference(saved, toy(**change))


def test_priors_need_a_reference_that_has_them(saved):
    save_reference(saved, reference().without_priors)
    with pytest.raises(InputError, match="no fits with priors"):
        load_reference(saved, toy())


def test_newer_damaged_and_other_references_are_refused(saved):
    whole = saved.read_bytes()
    header, arrays = REFERENCE.read_arrays(saved)
    for content in whole[:-100], whole[:2000] + bytes(100) + whole[2100:], b"":
        saved.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            load_reference(saved, toy())
    REFERENCE.write_arrays(saved, header, {"noise": arrays["noise"]})
    with pytest.raises(InputError, match="damaged"):
        load_reference(saved, toy())
    REFERENCE.write_arrays(saved, header | {"format_version": 2}, arrays)
    with pytest.raises(InputError, match="Upgrade skysift"):
        load_reference(saved, toy())
    with pytest.raises(InputError, match="not a skysift-reference"):
        load_reference(STORED / "training-set-1.npz", toy())


def test_newer_and_damaged_summaries_and_training_sets_are_refused(tmp_path):
    summary = json.loads((STORED / "extract-summary-1.json").read_text())
    path = tmp_path / "summary.json"
    EXTRACT_SUMMARY.write_json(path, summary | {"format_version": 99})
    with pytest.raises(InputError, match="Upgrade skysift"):
        read_summary(path)
    path.write_text(path.read_text()[:100])
    with pytest.raises(InputError, match="damaged"):
        read_summary(path)
    Format(TRAINING_SET.name, 2).write_arrays(tmp_path / "set.npz", {}, {"curves": np.eye(3)})
    with pytest.raises(InputError, match="Upgrade skysift"):
        read_training_set(tmp_path / "set.npz")


def test_the_kept_files_open():
    kept = load_reference(STORED / "reference-1.npz", toy())
    fit = kept.extractor.fit(DATA)
    assert kept.judge(fit).accepted
    assert not kept.judge(kept.extractor.fit(DATA + np.sin(14 * PLACES))).accepted
    low, high = kept.band(fit, "signal")
    assert np.mean((low < np.sin(9.2 * PLACES)) & (np.sin(9.2 * PLACES) < high)) > 0.9
    summary = read_summary(STORED / "extract-summary-1.json")
    assert {"modes", "chi2_red", "psi2_red", "p_value", "accepted", "suspects"} <= summary.keys()
    assert read_summary(STORED / "extract-summary-2.json").keys() > summary.keys()
    assert read_training_set(STORED / "training-set-1.npz").curves.shape == (3, 12)
