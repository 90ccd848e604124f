"""`skysift noise` from the command line: results, reports, and runs that are cut short."""

import json
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import filelock
import healpy as hp
import numpy as np
import pytest
import xarray
from click.testing import CliRunner

from noise_files import ALPHA, SIGMA0, arrays, clean_arguments, write
from skysift.cli import main
from skysift.io.chains import CHECKPOINT, read_chain, read_checkpoint
from skysift.io.errors import InputError
from skysift.workflows.noise.run_folder import SUMMARY

STORED = Path(__file__).parents[1] / "data" / "stored"
COMMAND = [sys.executable, "-m", "skysift", "noise"]


def noise(*arguments):
    return CliRunner().invoke(main, ["noise", *map(str, arguments)], catch_exceptions=False)


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def arguments(tmp_path_factory):
    return clean_arguments(tmp_path_factory.mktemp("inputs"))


@pytest.fixture(scope="module")
def finished(arguments, tmp_path_factory):
    out = tmp_path_factory.mktemp("finished")
    result = noise(*arguments, "--out", out)
    assert result.exit_code == 0, result.output
    assert "The noise is higher than quoted" in result.stdout
    assert "Sampling" in result.stderr
    return out


@pytest.fixture
def copy(finished, tmp_path):
    return Path(shutil.copytree(finished, tmp_path / "copy"))


def test_the_default_run_finds_alpha_and_converges(finished):
    found = summary(finished)
    alpha = found["alpha"]
    assert abs(alpha["mean"] - ALPHA) < 3 * alpha["sd"]
    assert alpha["monte_carlo_error"] < alpha["sd"] / 10
    assert abs(found["direct"]["alpha"] - ALPHA) < 3 * found["direct"]["sd"]
    assert found["sigma0_uK"]["mean"] == pytest.approx(SIGMA0 * alpha["mean"] ** 0.5)
    assert found["pixels_used"] == arrays()[2].sum()
    assert found["converged"]
    assert found["white"]
    assert set(found["inputs"]) == {"map", "mask"}


def test_the_chain_opens_as_arviz_data(finished):
    with xarray.open_datatree(finished / "chain.nc") as tree:
        posterior = tree["posterior"]
        assert posterior["alpha"].dims == ("chain", "draw")
        assert posterior["cl"].dims == ("chain", "draw", "bin")
        np.testing.assert_array_equal(posterior["alpha"], read_chain(finished / "chain.nc").alpha)
    assert read_chain(finished / "chain.nc").estimate().mean == summary(finished)["alpha"]["mean"]


@pytest.mark.parametrize("way", ["multipole", "depth"])
def test_noise_that_is_not_one_white_level_is_flagged(way, tmp_path):
    rng, rms = np.random.default_rng(0), np.linspace(50, 100, 12 * 32**2)
    white = rng.normal(size=rms.size)
    if way == "depth":
        values = white * rms**2 / 75
    else:
        alm = hp.almxfl(hp.map2alm(white, iter=0), np.arange(96) >= 84)
        values = rms * (white + 0.5 * hp.alm2map(alm, 32))
    path = write(tmp_path / "<b>&.fits", {"T": (values, "uK"), "RMS": (rms, "uK")})
    result = noise(path, "--fwhm", "10deg", "--draws", 10, "--out", tmp_path / "out")
    assert "One white level does not describe" in result.stdout
    assert (
        f"α changes with {'multipole' if way == 'multipole' else 'the quoted rms'}" in result.stdout
    )
    page = (tmp_path / "out" / "report.html").read_text()
    assert "&lt;b&gt;&amp;.fits" in page
    assert "<b>" not in page


def test_several_maps_a_template_and_sources(arguments, tmp_path):
    temperature, hits, _ = arrays()
    rng = np.random.default_rng(1)
    dust = rng.lognormal(size=hits.size)
    noisier = temperature + 50 * dust + rng.normal(scale=SIGMA0 * np.sqrt(30 / hits))
    second = write(tmp_path / "second.fits", {"T": (noisier, "uK"), "N_OBS": (hits, "")})
    template = write(tmp_path / "dust.fits", {"T": (dust, "MJy/sr")})
    options = "--template", template, "--point-sources", "--draws", 12, "--out", tmp_path
    assert noise(arguments[0], second, *arguments[1:], *options).exit_code == 0
    found = summary(tmp_path)
    for one, truth in [(found, ALPHA), (found["other_maps"][0], ALPHA + 30)]:
        assert abs(one["alpha"]["mean"] - truth) < 4 * one["alpha"]["sd"]
    assert found["point_sources_uK2"]["mean"] > 0


def test_more_draws_extend_a_finished_chain(arguments, copy, tmp_path):
    draws = summary(copy)["draws"] + 7
    (copy / "checkpoint.npz").unlink()  # chain.nc alone is enough
    for out in (copy, tmp_path / "fresh"):
        assert noise(*arguments, "--draws", draws, "--out", out).exit_code == 0
    assert summary(copy) == summary(tmp_path / "fresh")
    noise(*arguments, "--draws", 10, "--out", copy)
    assert summary(copy)["draws"] == draws


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (["--seed", 1], "another seed"),
        (["--lmax", 44], "another lmax"),
        (["--unit", "K"], "--unit says K"),
    ],
)
def test_a_refused_run_leaves_earlier_results_untouched(arguments, copy, extra, message):
    before = contents(copy)
    result = noise(*arguments, *extra, "--out", copy)
    assert result.exit_code == 2
    assert message in result.stderr
    assert contents(copy) == before


def test_a_changed_file_is_refused(arguments, copy, tmp_path):
    mask = write(tmp_path / "mask.fits", {"MASK": (np.ones(arrays()[0].size), "")})
    assert "another mask file" in noise(*arguments[:-1], mask, "--out", copy).stderr


def test_a_second_run_at_the_same_time_is_refused(arguments, copy):
    with filelock.FileLock(copy / ".lock"):
        second = subprocess.run(
            [*COMMAND, *arguments, "--out", copy], capture_output=True, text=True
        )
    assert second.returncode == 2
    assert "another run is using this folder" in second.stderr


def wait_until(condition, process):
    deadline = time.monotonic() + 120
    while not condition() and process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.0002)


def test_kills_and_a_full_disk_change_nothing(arguments, tmp_path):
    command = [*COMMAND, *arguments, "--draws", "400", "--out"]
    assert noise(*command[4:], tmp_path / "unbroken").exit_code == 0
    out, moments = tmp_path / "broken", random.Random(0)
    checkpoint = out / "checkpoint.npz"

    def written():
        return checkpoint.stat().st_mtime_ns if checkpoint.exists() else 0

    draws = []
    for sign, mid_write in [
        (signal.SIGKILL, False),
        (signal.SIGINT, False),
        (signal.SIGKILL, True),
        (signal.SIGKILL, False),
    ]:
        before = written()
        with subprocess.Popen([*command, out], stderr=subprocess.DEVNULL) as process:
            wait_until(lambda before=before: written() != before, process)
            if mid_write:
                wait_until(lambda: any(out.glob(".partial-*/*")), process)
            else:
                time.sleep(moments.uniform(0, 0.15))
            process.send_signal(sign)
        assert process.returncode != 0
        draws.append(read_checkpoint(checkpoint)[0].state[0].iteration)
    assert draws == sorted(set(draws))
    assert not (out / "summary.json").exists()

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (checkpoint.stat().st_size + 20_000,) * 2)

    full = subprocess.run([*command, out], preexec_fn=fill_disk, capture_output=True, text=True)
    assert full.returncode == 1
    assert "Traceback" not in full.stderr

    assert noise(*command[4:], out).exit_code == 0
    assert summary(out) == summary(tmp_path / "unbroken")
    assert set(contents(out)) == set(contents(tmp_path / "unbroken"))


READERS = {
    name.format(version): reader
    for version in range(1, SUMMARY.version + 1)
    for name, reader in {
        "noise-summary-{}.json": lambda path: SUMMARY.read_json(path)["alpha"]["mean"],
        "noise-chain-{}.nc": lambda path: read_chain(path).moments()[0],
        "noise-checkpoint-{}.npz": lambda path: read_checkpoint(path)[0].moments()[0],
    }.items()
}


@pytest.mark.parametrize("name", READERS)
def test_files_of_every_version_open(name):
    stored = json.loads((STORED / f"noise-summary-{Path(name).stem[-1]}.json").read_text())
    assert READERS[name](STORED / name) == pytest.approx(stored["alpha"]["mean"], rel=1e-9)


def test_a_checkpoint_of_version_1_is_carried_on(arguments, copy, tmp_path):
    header, stored = CHECKPOINT.read_arrays(copy / "checkpoint.npz")
    del stored["marks"], header["run"]["parameters"]["cl_unit"]
    CHECKPOINT.write_arrays(copy / "checkpoint.npz", header | {"format_version": 1}, stored)
    draws = summary(copy)["draws"] + 3
    for out in (copy, tmp_path / "fresh"):
        assert noise(*arguments, "--draws", draws, "--out", out).exit_code == 0
    assert summary(copy) == summary(tmp_path / "fresh")


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_gets_a_clear_error(name, tmp_path):
    (tmp_path / name).write_bytes((STORED / name).read_bytes()[:-900])
    with pytest.raises(InputError, match="damaged"):
        READERS[name](tmp_path / name)


def test_a_flipped_bit_or_a_newer_format_gets_a_clear_error(tmp_path):
    for name in ("noise-chain-1.nc", "noise-checkpoint-1.npz"):
        whole = (STORED / name).read_bytes()
        value = read_chain(STORED / "noise-chain-1.nc").misfits[0, 0].tobytes()
        (tmp_path / name).write_bytes(whole.replace(value, bytes([value[0] ^ 1]) + value[1:]))
        with pytest.raises(InputError, match="damaged"):
            READERS[name](tmp_path / name)
    (tmp_path / "new.json").write_text(json.dumps({"format": SUMMARY.name, "format_version": 99}))
    with pytest.raises(InputError, match="Upgrade skysift"):
        SUMMARY.read_json(tmp_path / "new.json")
