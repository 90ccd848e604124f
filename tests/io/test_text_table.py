import numpy as np
import pytest

from radio_files import write_text
from skysift.io import table_file
from skysift.io.errors import InputError
from skysift.io.table_file import open_columns

CLEAN = "freq [MHz],temp [K]\n50.5,1000.25\n51.5,-900.5\n52.5,800.75\n"
BODY = CLEAN.split("\n", 1)[1]

SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", "   "),
    "comma and space": CLEAN.replace(",", ", "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": "".join(
        '"' + line.replace(",", '"|"').replace(".", ",").replace("|", ",") + '"\n'
        for line in CLEAN.splitlines()
    ),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "title": "Night 3, antenna 2\n\n" + CLEAN,
    "comments": "# made on day 12\n" + CLEAN.replace("\n51", "\n# a gap, here\n51"),
    "comment under the header": "freq [MHz],temp [K]\n# calibrated, binned\n" + BODY,
    "commented header": "# " + CLEAN,
    "capitals": CLEAN.upper(),
    "round brackets": CLEAN.replace("[", "(").replace("]", ")"),
    "units as suffixes": "freq_MHz,temp/K\n" + BODY,
    "a row of units": "freq,temp\nMHz,K\n" + BODY,
    "padded": CLEAN.replace("\n", ",,\n") + ",,,\n",
    "Fortran and Unicode": CLEAN.replace("1000.25", "1.00025D3").replace("-", "−"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_spellings_of_one_table(tmp_path, text):
    first, second = open_columns(write_text(tmp_path / "t.csv", text)).columns
    assert (first.key, second.key) == ("freq", "temp")
    assert (first.unit.lower(), second.unit.lower()) == ("mhz", "k")
    assert first.numbers().tolist() == [50.5, 51.5, 52.5]
    assert second.numbers().tolist() == [1000.25, -900.5, 800.75]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no table"),
        ("just words\nand more\n", "no table"),
        (CLEAN + "53.5\n", "line 5 has 1 cells"),
        (CLEAN.replace("-900.5", "oops"), "line 3: 'oops' is not a number"),
        (CLEAN.replace("1000.25", "oops"), "line 2: 'oops' is not a number"),
        ("a,b\n1,2\n#DIV/0!,#REF!\n3,4\n", "line 3: '#REF!' is not a number"),
        ("a;b\n1;1,000\n2;2,500\n", "decimals or thousands"),
        ("a;b\n1.5;1,000.5\n2.5;2,500.5\n", "decimals or thousands"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"t.csv: .*{cause}"):
        open_columns(write_text(tmp_path / "t.csv", text)).columns[1].numbers()


def test_a_first_row_of_labels_and_blanks_is_data(tmp_path):
    text = "name,stokes,freq,temp,sigma\na,I,50,,\na,I,51,3,1\na,I,52,4,1\n"
    table = open_columns(write_text(tmp_path / "t.csv", text))
    np.testing.assert_array_equal(table.named("temp").numbers(), [np.nan, 3, 4])


def test_absent_and_huge_files_and_twin_columns_are_refused(tmp_path, monkeypatch):
    path = tmp_path / "t.csv"
    with pytest.raises(InputError, match="No such file"):
        open_columns(path)
    twins = open_columns(write_text(path, "t [K],t [mK]\n" + BODY))
    assert twins.named("t [mK]") is twins.columns[1]
    with pytest.raises(InputError, match="2 columns are named"):
        twins.named("t")
    monkeypatch.setattr(table_file, "LARGEST_TEXT", 10)
    with pytest.raises(InputError, match="limit for text"):
        open_columns(path)
