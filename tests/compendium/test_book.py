"""Skipping notebooks that are unchanged, and never one that is not."""

import nbformat
import pytest
from astropy.io import fits

from skysift.compendium import book, fingerprint, updates
from skysift.compendium.execution import NotebookError
from skysift.compendium.notebook import Notebook
from skysift.papers.groeneboom.archive import simulate
from skysift.papers.groeneboom.published import rows
from skysift.papers.groeneboom.tables import source

SOURCE = """
# %% tags=["parameters"]
data: object = ""
number: int = 1

# %%
print(1 / number)
"""


@pytest.fixture
def notebook(tmp_path):
    (tmp_path / "small.py").write_text(SOURCE)
    return Notebook(tmp_path / "small.py")


def test_an_unchanged_notebook_is_skipped_and_a_failure_keeps_the_last_result(notebook, tmp_path):
    said = []

    def build(**values):
        return updates.execute_if_changed(
            notebook, values, tmp_path / "out", said.append
        ).read_text()

    first = build(number=2)
    assert build(number=2) == first
    assert said[-1].strip() == "small is unchanged"
    with pytest.raises(
        NotebookError, match="small failed in code cell 3: ZeroDivisionError"
    ) as failure:
        build(number=0)
    assert "print(1 / number)" in str(failure.value)
    assert (tmp_path / "out" / "small.ipynb").read_text() == first
    assert "0.25" in build(number=4)


def test_the_fingerprint_follows_source_library_and_input_files(tmp_path, monkeypatch):
    notebook, library, data = (
        tmp_path / "n.py",
        tmp_path / "library" / "a.py",
        tmp_path / "maps" / "b",
    )
    for path in (notebook, library, data):
        path.parent.mkdir(exist_ok=True)
        path.write_text(SOURCE.replace("object", "OptionalPath"))
    monkeypatch.setattr(fingerprint.skysift, "__file__", str(library))

    def digest():
        fingerprint._library.cache_clear()
        return fingerprint.fingerprint(Notebook(notebook), {"data": str(data.parent)})

    seen = {digest(), digest()}
    for path in (notebook, library, data):
        path.write_text(path.read_text() + "# changed\n")
        seen.add(digest())
    fingerprint._library.cache_clear()
    assert len(seen) == 4


def test_a_folder_that_is_not_a_book_is_never_replaced(tmp_path):
    (tmp_path / "html").mkdir()
    (tmp_path / "html" / ".buildinfo").touch()  # as in any other Sphinx project's build
    with pytest.raises(ValueError, match="html: skysift cannot tell"):
        book.build_book(tmp_path, run=False)


def test_a_refresh_stores_the_last_build_without_running_it_again(notebook, tmp_path):
    said = []
    (built,) = updates.bring_up_to_date([notebook], tmp_path / "out", say=said.append)
    updates.refresh_pairs([notebook], tmp_path / "out", said.append)
    assert said[-1].strip() == "small is unchanged"
    assert notebook.pair.read_text() == built.read_text()
    notebook.check_pair()


def test_an_edit_during_a_build_is_run_by_the_next(notebook, tmp_path):
    assert not notebook.is_slow  # the build reads the source now, and runs it later
    notebook.path.write_text(SOURCE.replace("1 / number", "1 / 8"))
    updates.execute_if_changed(notebook, {}, tmp_path / "out", print)
    result = updates.execute_if_changed(Notebook(notebook.path), {}, tmp_path / "out", print)
    assert "0.125" in result.read_text()


def test_a_killed_kernel_is_named(notebook, tmp_path):
    notebook.path.write_text("import os\nos.kill(os.getpid(), 9)\n")
    with pytest.raises(NotebookError, match="small was killed"):
        updates.execute_if_changed(notebook, {}, tmp_path / "out", print)


def test_a_mistyped_path_is_not_taken_for_a_chapter():
    with pytest.raises(ValueError, match="no notebook nowhere/cmb_toy"):
        Notebook.named("nowhere/cmb_toy.py")


@pytest.mark.slow
def test_maps_that_are_not_marked_as_simulated_lose_that_label(tmp_path, tmp_path_factory):
    simulate(tmp_path, rows(), nside=32, seed=1)
    for path in tmp_path.glob("*.fits"):
        fits.delval(path, "SIMULATE")
    chapters = [Notebook.named(name) for name in ("cmb_figures", "cmb_table")]
    out = tmp_path_factory.mktemp("out")
    for path in updates.bring_up_to_date(chapters, out, quick=True, wmap=tmp_path):
        outputs = str([cell.get("outputs") for cell in nbformat.read(path, 4).cells])
        assert source(simulated=False) in outputs
        assert source(simulated=True) not in outputs
