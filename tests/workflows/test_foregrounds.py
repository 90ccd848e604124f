import healpy as hp
import numpy as np
import pytest

from radio_files import write_text
from skysift.global21 import Component, Extractor
from skysift.io.errors import InputError
from skysift.io.haslam import haslam_map
from skysift.io.instrument import EXAMPLES, read_instrument
from skysift.io.spectra import read_spectra
from skysift.io.training_sets import TRAINING_SET
from skysift.workflows.foregrounds import make_foregrounds

BEAM = "fwhm = [78, 82]\nslope = -0.2\npivot = 75"
SITE = "[ground]\nlatitude = -26.7\nlst_bins = [[23, 1], [5, 5]]\nhorizon = 5"
SPACE = "[space]\npointings = [[0, 90], [120, 30]]\nangles = [0, 45]"
SMALL = f"""curves = 60
[band]
start = 50
stop = 100
step = 2
[beam]
{BEAM}
[sky]
nside = 8
{SITE}
[observation]
hours = 100
receiver_temperature = 300
"""


@pytest.fixture
def make(tmp_path):
    def make(*changes, **options):
        text = SMALL
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        return make_foregrounds(write_text(tmp_path / "site.toml", text), **options)

    return make


def test_the_examples_are_valid():
    assert read_instrument(EXAMPLES / "space.toml").channels == 15456
    assert read_instrument(EXAMPLES / "ground.toml").channels == 426


def test_an_instrument_file_in_any_encoding_and_line_ending(tmp_path):
    (tmp_path / "site.toml").write_text(SMALL, encoding="utf-16", newline="\r")
    assert read_instrument(tmp_path / "site.toml").channels == 52


@pytest.mark.parametrize("site", [SITE, SPACE])
def test_a_mock_is_its_sets_kind_of_sky_plus_its_signal_and_noise(make, tmp_path, site):
    changes = (SITE, site), ("curves", 'stokes = "IQUV"\ncurves')
    made = make(*changes, out=tmp_path / "set.npz")
    header, arrays = TRAINING_SET.read_arrays(tmp_path / "set.npz")
    assert header["simulated"]
    np.testing.assert_array_equal(arrays["curves"], made.curves)
    other = make(*changes, mock=tmp_path / "mock.csv", seed=1)
    assert not np.array_equal(other.curves, made.curves)
    mock = read_spectra(tmp_path / "mock.csv")
    np.testing.assert_array_equal(arrays["stokes"], mock.stokes)
    extractor = Extractor({"foreground": Component(made.curves, max_modes=8)}, mock.noise)
    fit = extractor.fit(mock.temperature - mock.expansion @ mock.true_signal)
    assert fit.chi2_red == pytest.approx(1, abs=4 * np.sqrt(2 / mock.noise.size))


def test_a_mocks_noise_follows_the_radiometer_equation(make, tmp_path):
    make(mock=tmp_path / "mock.csv")
    mock = read_spectra(tmp_path / "mock.csv")
    expected = (mock.temperature + 300) / np.sqrt(2 * 2e6 * 50 * 3600)
    np.testing.assert_allclose(mock.noise, expected, rtol=1e-4)


def test_a_seed_fixes_the_set_with_or_without_a_mock(make, tmp_path):
    np.testing.assert_array_equal(make().curves, make(mock=tmp_path / "mock.csv").curves)


def patterns(path, widths=(80.0,), **changes):
    frequency, theta = np.arange(100.0, 49, -2), np.arange(91.0)
    fwhm = np.add.outer(widths, -0.2 * (frequency - 75))
    gain = np.exp2(-((2 * theta / fwhm[..., None]) ** 2)) * (1 + np.cos(np.radians(theta)) ** 2)
    arrays = {"gain [dB]": 10 * np.log10(gain), "frequency": frequency, "theta": theta}
    np.savez(path, **arrays | changes)
    return BEAM, f'patterns = "{path.name}"'


def test_tabulated_gaussians_match_and_blend(make, tmp_path):
    narrow, wide = (make(("[78, 82]", width)).curves[0] for width in ("78", "82"))
    np.testing.assert_allclose(make(patterns(tmp_path / "b.npz", [78.0])).curves[0], narrow)
    shares = (make(patterns(tmp_path / "b.npz", [78.0, 82.0])).curves - narrow) / (wide - narrow)
    assert 0 < shares.min() < 0.2 < 0.8 < shares.max() < 1


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"frequency": np.arange(110.0, 59, -2)}, "covers 60 to 110 MHz"),
        ({"theta": np.radians(np.arange(91.0))}, "theta runs from 0° to 1.57"),
        ({"theta": 90 - np.arange(91.0)}, "by elevation"),
        ({"gain [dB]": np.tile(np.exp(-np.arange(91) / 30), (26, 1))}, "marked as dB, but"),
        ({"theta": np.arange(90.0)}, r"shape \(1, 26, 91\), not \(patterns, 26 frequency, 90"),
        ({"gain [dB]": np.full((26, 91), np.nan)}, "finite"),
        ({"gain [dB]": -np.ones((26, 91, 7)), "phi": np.arange(7.0)}, "not all the way round"),
    ],
)
def test_bad_patterns(make, tmp_path, changes, cause):
    with pytest.raises(InputError, match=f"b.npz: .*{cause}"):
        make(patterns(tmp_path / "b.npz", **changes))


@pytest.mark.parametrize("peak", [0, 7, 20])
def test_decibels_that_are_not_marked_are_refused(make, tmp_path, peak):
    theta = np.arange(91.0)
    gain = np.tile(peak - 18 * (theta / 90) ** 2, (2, 1))
    np.savez(tmp_path / "b.npz", gain=gain, frequency=[50, 100], theta=theta)
    with pytest.raises(InputError, match=r"name it 'gain \[dB\]'"):
        make((BEAM, 'patterns = "b.npz"'))


def test_an_unusual_beam_is_taken_once_its_names_leave_no_doubt(make, tmp_path):
    theta = np.arange(91.0)
    monopole = np.tile(3 * np.sin(np.radians(theta)) ** 2, (2, 1))
    arrays = {"gain [linear]": monopole, "frequency": [50, 100]}
    np.savez(tmp_path / "b.npz", **arrays, zenith_angle=theta)
    upright = make((BEAM, 'patterns = "b.npz"')).curves
    np.savez(tmp_path / "b.npz", **arrays, elevation=90 - theta)
    np.testing.assert_allclose(make((BEAM, 'patterns = "b.npz"')).curves, upright)


def test_a_users_map_in_any_unit_order_frame_and_frequency(make, tmp_path):
    sky = 1e3 * haslam_map(32) * (150 / 408) ** -2.5
    own = "nside = 8", 'nside = 8\nmap = "sky.fits"\nfrequency = 150'

    def write(values, **header):
        hp.write_map(tmp_path / "sky.fits", values, overwrite=True, dtype=float, **header)

    write(hp.reorder(sky, r2n=True), nest=True, column_units="mK")
    np.testing.assert_allclose(make(own).curves, make().curves, rtol=1e-10)
    write(hp.Rotator(coord="GC").rotate_map_pixel(sky), coord="C", column_units="mK")
    np.testing.assert_allclose(make(own).curves, make().curves, rtol=0.01)
    write(sky, column_units="mK_RJ")
    np.testing.assert_allclose(make(own).curves, make().curves, rtol=1e-10)
    for unit in "mK_RJ", "MJy/sr":
        write(sky, column_units=unit)
        with pytest.raises(InputError, match=f"sky.fits: .*{unit}"):
            make((own[0], own[1] + '\nunit = "K"'))
    write(sky, column_units="mK", extra_header=[("FREQ", "408 MHz")])
    with pytest.raises(InputError, match=r"408 MHz.*150 MHz"):
        make(own)
    write(sky)
    with pytest.raises(InputError, match=r"no unit.*sky\.unit"):
        make(own)
    write(np.where(np.arange(sky.size) < 3, hp.UNSEEN, sky), column_units="mK")
    with pytest.raises(InputError, match="3 pixels are blank"):
        make(own)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            "latitude",
            "lattitude",
            r"ground: there is no setting 'lattitude'. Did you mean latitude",
        ),
        ("step = 2", "", "band.step: it is missing"),
        ("step = 2", "step = 0,5", "not TOML.*line 5"),
        ("step = 2", 'step = "2"', "band.step: input should be a valid number, not '2'"),
        ("step = 2", "step = 1e-9", "2 to 262,144 channels"),
        ("start = 50", "start = 50e6", "band.start"),
        ("stop = 100", "stop = 300", "needs a signal.*10 to 240 MHz"),
        ("[78, 82]", "[82, 78]", r"beam.fwhm: write a number, \[low, high\]"),
        ("[78, 82]", "nan", "finite"),
        ("-0.2", "-4", "FWHM falls to -.* at 100 MHz"),
        ("pivot = 75", 'patterns = "b.npz"', "either fwhm"),
        ("nside = 8", "index = 2.5", "between -6 and 0"),
        ("nside = 8", "nside = 4096", "sky.nside"),
        ("nside = 8", "plane_width = 0", "plane_width falls to 0"),
        ("nside = 8", 'map = "sky.fits"', "a map needs its frequency"),
        ("-26.7", "120", "ground.latitude"),
        ("[[23, 1], [5, 5]]", "1000000000000", "1 to 1024 bins"),
        (SITE, SITE + "\n" + SPACE, r"either \[space\] or \[ground\]"),
        (SITE, SPACE.replace("30", "130"), "within ±90°"),
        ("curves = 60", "curves = 1000000", "curves: .*100000"),
        (
            "60\n[band]\nstart = 50\nstop = 100\nstep = 2",
            "100000\n[band]\nstart = 50\nstop = 100\nstep = 0.01",
            "past the limit",
        ),
        ("[observation]\nhours = 100\nreceiver_temperature = 300", "", r"needs \[observation\]"),
    ],
)
def test_refusals_leave_earlier_results(make, tmp_path, old, new, cause):
    out, mock = tmp_path / "set.npz", tmp_path / "mock.csv"
    make(out=out, mock=mock)
    earlier = out.read_bytes(), mock.read_bytes()
    with pytest.raises(InputError, match=f"site.toml: .*{cause}"):
        make((old, new), out=out, mock=mock)
    assert (out.read_bytes(), mock.read_bytes()) == earlier


def test_the_output_may_not_replace_the_patterns(make, tmp_path):
    with pytest.raises(InputError, match="would be replaced"):
        make(patterns(tmp_path / "b.npz"), out=tmp_path / "b.npz")
