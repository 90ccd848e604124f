"""Every runnable block of the README and the manual, in order, in an empty folder."""

import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from skysift import cmb, global21
from skysift.io.locations import SOURCES

BLOCK = re.compile(r"^```(bash|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [SOURCES / "README.md", *sorted((SOURCES / "book").glob("*.md"))]


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_the_blocks_run(page, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shells = {"bash": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
    for language, code in BLOCK.findall(page.read_text()):
        done = subprocess.run(
            [*shells[language], code],
            cwd=tmp_path,
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize(
    "page", PAGES + sorted((SOURCES / "notebooks").glob("*.py")), ids=lambda p: p.name
)
def test_commands_that_are_only_shown_have_real_options(page):
    from skysift.cli import main
    from skysift.compendium.notebook import Notebook

    text = page.read_text().replace("\\\n", " ")
    for name, rest in re.findall(r"(?:^|^# |`)skysift ([a-z]+) ([^`\n]*)", text, re.MULTILINE):
        if name not in main.commands:
            continue
        known = {
            flag
            for option in main.commands[name].params
            for flag in option.opts + option.secondary_opts
        }
        assert set(re.findall(r"(?<!\S)--?[a-z][\w-]*", rest)) <= known | {"--help"}, rest
        if name == "run" and rest.split()[0].islower():
            parameters = Notebook.named(rest.split()[0]).parameter_types
            assert set(re.findall(r"-p (\w+)", rest)) <= set(parameters), rest


@pytest.mark.parametrize("package", [cmb, global21])
def test_every_public_name_shows_its_signature(package):
    """`help` and the API page evaluate annotations, even of names imported only for typing."""
    for name in package.__all__:
        found = getattr(package, name)
        if not (isinstance(found, type) and issubclass(found, Exception)):
            assert inspect.signature(found).parameters, name
