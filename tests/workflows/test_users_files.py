"""skysift replaces only what it can tell that it wrote, and a failure loses nothing."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import filelock
import nbformat
import numpy as np
import pytest
from click.testing import CliRunner

from noise_files import clean_arguments
from radio_files import write_csv
from skysift.cli import main
from skysift.global21 import Extractor
from skysift.io.instrument import EXAMPLES
from skysift.io.provenance import file_digest
from skysift.io.radio_results import read_summary
from skysift.workflows import extract as workflow

NOTEBOOK = '# %% tags=["parameters"]\nnumber: int = 1\n\n# %%\nprint(2 * number)\n'
EXTRACT = "extract data.csv --polynomial 4 --realisations 100 --out out"
FOREGROUNDS = "foregrounds site.toml --out out/set.npz --mock out/mock.csv"
RUN = "run small.py --out out/run.ipynb"
NOISE = "noise map.fits --sigma0 300uK --fwhm 10deg --mask mask.fits --draws 8 --out out"
WRITES = {
    EXTRACT: ["signal.csv", "posterior.csv", "reference.npz", "report.html", "summary.json"],
    NOISE: ["chain.nc", "checkpoint.npz", "report.html", "summary.json"],
    FOREGROUNDS: ["set.npz", "mock.csv"],
    RUN: ["run.ipynb"],
}
each_job = pytest.mark.parametrize("line", WRITES, ids=lambda line: line.split()[0])


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frequency = np.arange(50.0, 100)
    sky = np.random.default_rng(0).normal(4000 * (frequency / 50) ** -2.5, 0.05)
    write_csv(tmp_path / "data.csv", {"freq": frequency, "T": sky, "sigma": np.full(50, 0.05)})
    site = (EXAMPLES / "ground.toml").read_text().replace("[sky]", "[sky]\nnside = 4")
    Path("site.toml").write_text(site.replace("curves = 1000", "curves = 20"))
    Path("small.py").write_text(NOTEBOOK)
    clean_arguments(tmp_path)


def skysift(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def contents(folder="out"):
    return {str(p): p.is_file() and p.read_bytes() for p in Path(folder).rglob("*")}


def add_a_cell(path):
    notebook = nbformat.read(path, 4)
    notebook.cells.append(nbformat.v4.new_markdown_cell("A day's work"))
    nbformat.write(notebook, path)


@pytest.mark.parametrize(("line", "name"), [(k, name) for k in WRITES for name in WRITES[k]])
def test_a_users_file_is_refused_before_any_work(line, name):
    Path("out").mkdir()
    Path("out", name).write_text("depth,centre\n1,2\n")
    before = contents()
    result = skysift(line)
    assert result.exit_code == 2
    assert f"{name}: " in result.stderr
    assert contents() == before


@each_job
def test_a_jobs_own_results_are_replaced_and_a_killed_runs_scraps_cleared(line):
    assert skysift(line).exit_code == 0
    Path("out/.partial-draft/notes").mkdir(parents=True)
    names = set(contents())
    Path("out/.partial-k1lled_0").mkdir()
    Path("out/.partial-k1lled_0", WRITES[line][0]).write_text("half")
    assert skysift(line).exit_code == 0
    assert set(contents()) == names


def test_only_a_posterior_of_our_own_is_removed():
    assert skysift(f"{EXTRACT} --signal-model flattened-gaussian").exit_code == 0
    draws = Path("out/posterior.csv").read_bytes()
    assert skysift(EXTRACT).exit_code == 0
    assert not Path("out/posterior.csv").exists()
    Path("out/posterior.csv").write_bytes(draws)  # the same columns, but not from the last run
    assert skysift(EXTRACT).exit_code == 2
    assert Path("out/posterior.csv").read_bytes() == draws


def test_an_input_or_another_jobs_result_is_never_replaced():
    assert skysift(EXTRACT).exit_code == 0
    before = contents()
    assert "would be replaced" in skysift(f"{EXTRACT} --signal out/signal.csv").stderr
    assert skysift(NOISE).exit_code == 2
    assert contents() == before


@pytest.mark.parametrize(("line", "name"), [(EXTRACT, "signal.csv"), (FOREGROUNDS, "mock.csv")])
def test_a_table_that_was_edited_is_kept(line, name):
    assert skysift(line).exit_code == 0
    with Path("out", name).open("a") as file:
        file.write("# my note\n")
    before = contents()
    assert f"{name}: " in skysift(line).stderr
    assert contents() == before


def test_a_rerun_that_was_edited_is_kept():
    assert skysift(RUN).exit_code == 0
    add_a_cell("out/run.ipynb")
    assert skysift(RUN).exit_code == 2
    assert "A day's work" in Path("out/run.ipynb").read_text()


def test_a_refresh_keeps_edits_made_in_jupyter():
    assert skysift("refresh small.py").exit_code == 0
    Path("small.py").write_text(NOTEBOOK.replace("2 *", "30 *"))
    assert skysift("refresh small.py").exit_code == 0
    assert '"30\\n"' in Path("small.ipynb").read_text()
    add_a_cell("small.ipynb")
    assert "jupytext --sync" in skysift("refresh small.py").stderr
    assert "A day's work" in Path("small.ipynb").read_text()
    Path("small.ipynb").write_text("<<<<<<< ours")
    assert "small.ipynb" in skysift("refresh small.py").stderr


def test_a_refresh_in_place_keeps_a_notebooks_own_metadata():
    cell = nbformat.v4.new_code_cell("1 + 1", metadata={"slideshow": {"slide_type": "slide"}})
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata={"title": "Mine"}), "own.ipynb")
    assert skysift("refresh own.ipynb").exit_code == 0
    refreshed = nbformat.read("own.ipynb", 4)
    assert (refreshed.metadata.title, refreshed.cells[0].metadata) == ("Mine", cell.metadata)
    assert "would be replaced" in skysift("run own.ipynb --out own.ipynb").stderr


@pytest.mark.parametrize("line", [EXTRACT, NOISE, FOREGROUNDS], ids=lambda line: line.split()[0])
def test_a_write_that_fails_is_one_line_and_loses_nothing(line):
    assert skysift(line).exit_code == 0
    before = contents()
    done = subprocess.run(
        [sys.executable, "-m", "skysift", *line.split()],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
        capture_output=True,
    )
    shown = [line.rpartition("\r")[2] for line in done.stderr.decode().rstrip().split("\n")]
    assert done.returncode == 1
    assert len(shown) == 1
    assert shown[0].startswith("Error: out: the results could not be written (File too large)")
    assert contents() == before


@each_job
def test_a_read_only_folder_is_found_before_the_work(line):
    assert skysift(line).exit_code == 0  # so that nothing is left to import without privileges
    for path in Path().glob("*.*"):
        path.chmod(0o644)
    Path().chmod(0o755)
    user = os.geteuid()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o555)
        os.seteuid(user or 65534)  # root may write anywhere
        try:
            result = skysift(line.replace(" out", f" {folder}"))
        finally:
            os.seteuid(user)
    assert result.exit_code == 2
    assert f"{folder}: nothing can be written here (Permission denied)" in result.stderr


def test_a_second_extraction_into_one_folder_is_refused():
    with filelock.FileLock("out/.lock"):
        assert "another run is using this folder" in skysift(EXTRACT).stderr
    assert skysift(EXTRACT).exit_code == 0  # the lock's file is still there, and stale


def edit_the_data_before(function):
    def edited(*arguments, **options):
        with Path("data.csv").open("a") as file:
            file.write("# edited\n")
        return function(*arguments, **options)

    return edited


def test_the_hash_is_of_what_was_read(monkeypatch):
    digest = file_digest(Path("data.csv"))
    monkeypatch.setattr(Extractor, "reference", edit_the_data_before(Extractor.reference))
    assert skysift(EXTRACT).exit_code == 0
    assert read_summary("out/summary.json")["inputs"]["data"]["sha256"] == digest
    monkeypatch.setattr(workflow, "read_spectra", edit_the_data_before(workflow.read_spectra))
    assert "data.csv: it changed while it was being read" in skysift(EXTRACT).stderr


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (EXTRACT, "data.csv: frequency from 'freq' in MHz (assumed)"),
        (NOISE, "map.fits: hit counts from 'N_OBS', temperature from 'TEMPERATURE' in uK"),
    ],
)
def test_a_run_says_which_columns_and_units_it_used(line, words):
    assert words in skysift(line).stderr
