"""Building the book: bring the notebooks up to date, then render them with the prose."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import click
import yaml

from skysift.compendium.notebook import book_notebooks
from skysift.compendium.updates import bring_up_to_date
from skysift.io.locations import NOTEBOOKS, SOURCES
from skysift.io.outputs import PARTIAL_PREFIX, claim_folder, clear_scraps

_QUICK_BANNER = (
    "Quick build: every notebook ran at a small size, so these are not the papers' numbers."
)


class BookError(RuntimeError):
    """The pages could not be rendered."""


def build_book(
    out: Path,
    *,
    quick: bool = False,
    run: bool = True,
    wmap: Path | None = None,
    say: Callable[[str], None] = print,
) -> Path:
    """Build the book in ``out/html``, and return its front page.

    Parameters
    ----------
    out
        Executed notebooks stay here too, and one whose fingerprint is unchanged is not run again.
    quick
        Run at a small size, and say so on each page.
    run
        If false, render the outputs that are stored with the sources.
    wmap
        A folder of real WMAP files, for the notebooks that take one.
    say
        Hears of each stage.
    """
    html = out / "html"
    notebooks = book_notebooks()
    with claim_folder(out, {"html": _is_a_build}):
        clear_scraps(out, ("source", "_build", "previous"))
        if run:
            executed = bring_up_to_date(notebooks, out, quick=quick, wmap=wmap, say=say)
        else:
            for notebook in notebooks:
                notebook.check_pair()
            executed = [notebook.pair for notebook in notebooks]
        say("Rendering the pages")
        _render(executed, html.absolute(), _QUICK_BANNER if quick else "")
    return html / "index.html"


def _is_a_build(html: Path) -> bool:
    return (html / "_static" / "skysift.css").exists()


def _render(executed: list[Path], html: Path, banner: str) -> None:
    with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=html.parent) as folder:
        stage = Path(folder) / "source"
        (stage / "notebooks").mkdir(parents=True)
        (SOURCES / "book").copy_into(stage)
        for path in executed:
            path.copy_into(stage / "notebooks")
            (NOTEBOOKS / f"{path.stem}.py").copy_into(stage / "notebooks")
        config = yaml.safe_load((SOURCES / "_config.yml").read_bytes())
        config["html"]["announcement"] = banner
        (stage / "_config.yml").write_text(yaml.safe_dump(config))

        command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
        options = [
            "--toc",
            f"{stage}/book/_toc.yml",
            "--path-output",
            folder,
            "-qW",
            "--keep-going",
        ]
        build = subprocess.run([*command, stage, *options], capture_output=True, text=True)
        if build.returncode:
            warnings = build.stderr.split("Traceback (most recent call last)")[0] or build.stderr
            warnings = click.unstyle(warnings).replace(f"{stage}/", "")
            raise BookError(f"The pages did not render cleanly:\n{warnings}")
        if html.exists():
            html.rename(Path(folder) / "previous")
        (Path(folder) / "_build" / "html").rename(html)
