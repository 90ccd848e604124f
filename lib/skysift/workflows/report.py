"""A report as one HTML file that needs no network."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from skysift.io.provenance import Provenance
from skysift.papers.tables import Table
from skysift.plots.style import as_png


@dataclass(frozen=True)
class Picture:
    """A figure, with a caption that also serves those who cannot see it."""

    figure: Figure
    caption: str

    def data_url(self) -> str:
        """Give the image as an address that holds it."""
        return "data:image/png;base64," + base64.b64encode(as_png(self.figure)).decode()


@dataclass(frozen=True)
class Section:
    """A heading over paragraphs, pictures and tables. All text is plain, never markup."""

    heading: str
    parts: Sequence[str | Picture | Table]


@dataclass(frozen=True)
class Report:
    """The answer in a sentence, what qualifies it, and then the evidence.

    Attributes
    ----------
    sound
        Whether the answer can be used as it stands. This sets the colour of its box.
    """

    title: str
    headline: str
    sound: bool
    notes: Sequence[str]
    sections: list[Section]
    provenance: Provenance

    @property
    def what_was_read(self) -> Section:
        """The last section of every report: the columns and units used, and each file's hash."""
        columns = [(c.file, c.meaning, c.column, c.unit_in_words) for c in self.provenance.columns]
        files = [(role, *file.values()) for role, file in self.provenance.files.items()]
        tables = [
            Table("Columns and units", ("File", "Taken for", "Column", "Unit"), columns),
            Table("Files", ("Role", "Name", "SHA-256"), files),
        ]
        return Section("What was read", tables)

    def write(self, path: Path) -> None:
        """Write the page."""
        templates = jinja2.Environment(
            loader=jinja2.PackageLoader("skysift.workflows", "."),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        page = templates.get_template("report.html").render(report=self, version=version("skysift"))
        path.write_text(page, encoding="utf-8")


def is_report(path: Path) -> bool:
    """Tell whether `Report.write` made a page."""
    return "<footer>Made by skysift " in path.read_text(encoding="utf-8")
