"""Reruns in a real kernel: every line that the book prints, and every notebook's parameters."""

import ast
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import healpy as hp
import nbformat
import numpy as np
import pytest

from skysift.compendium.notebook import Notebook, book_notebooks
from skysift.io.cmb_data import lcdm_spectrum
from skysift.io.haslam import haslam_map
from skysift.io.instrument import EXAMPLES
from skysift.io.locations import NOTEBOOKS, SOURCES
from skysift.papers.groeneboom.archive import simulate
from skysift.papers.groeneboom.published import rows
from skysift.workflows.foregrounds import make_foregrounds

PAGES = [SOURCES / "README.md", *SOURCES.glob("book/*.md"), *NOTEBOOKS.glob("*.py")]
RERUN = re.compile(r"(?:^|^# |`)((?:skysift run [a-z]|papermill \S+\.ipynb )[^`\n]*)", re.MULTILINE)
PRINTED = sorted({line for page in PAGES for line in RERUN.findall(page.read_text())})


def run(words, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "JUPYTER_PREFER_ENV_PATH": "1"}
    done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def write_noisy_map(folder):
    """So few hits that the noise shows above the sky, though the pixels dwarf the beam."""
    rng, nside = np.random.default_rng(0), 32
    hits = rng.integers(8, 30, 12 * nside**2).astype(float)
    degree = hp.Alm.getlm(2 * nside)[0]
    white = hp.map2alm(rng.normal(size=hits.size), 2 * nside) / hp.nside2resol(nside)
    sky = hp.alm2map(white * lcdm_spectrum()[degree] ** 0.5, nside) / 1e3
    columns = {"column_names": ["TEMPERATURE", "N_OBS"], "column_units": ["mK", ""]}
    hp.write_map(folder / "map.fits", [rng.normal(sky, 6.926 / hits**0.5), hits], **columns)
    hp.write_map(folder / "mask.fits", np.abs(hp.pix2vec(nside, np.arange(hits.size))[2]) > 0.1)


USERS_FILES = {
    "antenna.toml": lambda folder: shutil.copy(EXAMPLES / "space.toml", folder / "antenna.toml"),
    "spectra.csv": lambda folder: make_foregrounds(
        EXAMPLES / "ground.toml", folder / "antenna/foregrounds.npz", mock=folder / "spectra.csv"
    ),
    "my_map.fits": lambda folder: hp.write_map(
        folder / "my_map.fits", 1.1 * haslam_map(32), column_units="K"
    ),
    "map.fits": write_noisy_map,
    "wmap5": lambda folder: (
        (folder / "wmap5").mkdir(),
        simulate(folder / "wmap5", rows(), nside=32, seed=1),
    ),
}


def test_no_printed_rerun_is_missed():
    mentions = re.compile(r"skysift run [a-z]|papermill notebooks")
    for page in PAGES:
        assert len(RERUN.findall(page.read_text())) == len(mentions.findall(page.read_text()))
    assert {line.split()[0] for line in PRINTED} == {"skysift", "papermill"}


@pytest.mark.slow
@pytest.mark.parametrize("line", PRINTED)
def test_a_printed_rerun_works_at_quick_size(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = shlex.split(line)
    asked = {name: words[at + 2] for at, (flag, name) in enumerate(pairwise(words)) if flag == "-p"}
    for name in USERS_FILES.keys() & words:
        USERS_FILES[name](tmp_path)
    if words[0] == "papermill":
        (tmp_path / "notebooks").symlink_to(NOTEBOOKS)
        notebook, result = Notebook(tmp_path / words[1]), words[2]
        run([*words, "-y", json.dumps(notebook.quick_parameters)], tmp_path)
    else:
        notebook, result = Notebook.named(words[2]), run([*words, "--quick"], tmp_path).strip()

    cells = nbformat.read(tmp_path / result, 4).cells
    (injected,) = (cell for cell in cells if "injected-parameters" in cell.metadata.get("tags", []))
    arrived = {
        line.targets[0].id: ast.literal_eval(line.value) for line in ast.parse(injected.source).body
    }
    assert arrived == notebook.quick_parameters | notebook.parse(asked)
    assert all(cell.execution_count for cell in cells if cell.cell_type == "code")


@pytest.mark.parametrize(
    "notebook",
    [
        pytest.param(each, id=each.name, marks=[] if each.name == "cmb_toy" else pytest.mark.slow)
        for each in book_notebooks()
    ],
)
def test_the_first_parameter_arrives_and_all_are_used(notebook, tmp_path):
    first, kind = next(iter(notebook.parameter_types.items()))
    value = 12345 if kind.__origin__ is int else str(tmp_path)
    source = notebook.source
    end = 1 + [cell.source for cell in source.cells].index("check_parameters()")
    body = ast.parse("\n".join(c.source for c in source.cells[end:] if c.cell_type == "code"))
    read = {n.id for n in ast.walk(body) if isinstance(n, ast.Name) and type(n.ctx) is ast.Load}
    assert notebook.parameter_types.keys() <= read

    source.cells[end:] = [nbformat.v4.new_code_cell(f"print(repr({first}))")]
    nbformat.write(source, tmp_path / "opening.ipynb")
    run(["papermill", "opening.ipynb", "out.ipynb", "-p", first, str(value)], tmp_path)
    assert nbformat.read(tmp_path / "out.ipynb", 4).cells[-1].outputs[0].text == f"{value!r}\n"
