"""Tables in FITS and ECSV files, which astropy reads with their units."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from skysift.io.columns import Column, Columns, as_remarks, key_of, split_unit
from skysift.io.errors import InputError, reading
from skysift.io.units import stated_unit

type Tables = list[tuple[Any, dict[str, Any]]]


@contextmanager
def open_fits(path: Path, wanted: str, *, header_only: bool = False) -> Iterator[Tables]:
    """Open a FITS file's tables, each with a header that also has the primary header's cards."""
    from astropy.io import fits  # slow to import, and most spectra do not need it

    # Only a gzipped file that is read to its end has its checksum tested.
    with reading(path, "FITS"), fits.open(path, decompress_in_memory=not header_only) as file:
        every = (hdu for hdu in file if type(hdu) in (fits.BinTableHDU, fits.TableHDU))
        if not (tables := list(islice(every, 1 if header_only else None))):
            holds = "is an image" if any(hdu.size for hdu in file) else "holds no whole table"
            raise InputError(path, f"this {holds}, and {wanted} is wanted.")
        if not tables[0].columns.names:
            raise InputError(path, "its table has no columns.")
        yield [(table, _values(file[0].header) | _values(table.header)) for table in tables]


def cells_in(table: Any) -> int:
    """Count the values in a FITS table's longest column."""
    return table.header["NAXIS2"] * max(getattr(c.format, "repeat", 1) for c in table.columns)


def fits_columns(path: Path, expected: Collection[str]) -> Columns:
    """Read the table that has an `expected` column, or else the first that is not a map."""
    with open_fits(path, "a table") as found:
        tables = [(table, header) for table, header in found if not _is_map(table, header)]
        if not tables:
            raise InputError(path, "it holds only a map, and a table is wanted.")
        likely = [(t, h) for t, h in tables if any(key_of(n) in expected for n in t.columns.names)]
        if len(likely) > 1:
            names = " and ".join(repr(table.name or "") for table, _ in likely[:6])
            raise InputError(path, f"its tables {names} could each be meant. Save one alone.")
        table, header = (likely or tables)[0]
        columns, remarks = _by_astropy(path, table, "fits")
    units = {key: value for key, value in header.items() if "UNIT" in key[:5] and key[0] != "T"}
    return Columns(path, columns, remarks + as_remarks(units), "FITS")


def ecsv_columns(path: Path, text: str) -> Columns:
    """Read an ECSV table from its text."""
    with reading(path, "ECSV"):
        return Columns(path, *_by_astropy(path, text.splitlines(), "ascii.ecsv"))


def _by_astropy(path: Path, source: Any, form: str) -> tuple[list[Column], list[str]]:
    from astropy.table import Table  # slow to import, and maps do not need it

    table = Table.read(source, format=form).copy()
    columns = [
        Column(path, name, stated_unit(column.info.unit) or split_unit(name)[1], column.copy)
        for name, column in table.columns.items()
    ]
    described = [column.info.description or "" for column in table.itercols()]
    return columns, as_remarks(table.meta) + described


def _values(header: Any) -> dict[str, Any]:
    for card in header.cards:
        card.verify("silentfix+ignore")
    return {card.keyword: card.value for card in header.cards}


def _is_map(table: Any, header: Mapping[str, Any]) -> bool:
    return "ORDERING" in header and 12 * float(header.get("NSIDE", 0)) ** 2 == cells_in(table)
