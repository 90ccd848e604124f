"""`skysift fetch`, against a server on this machine that holds simulated files."""

import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from astropy.io import fits
from click.testing import CliRunner

from skysift.cli import main
from skysift.io import download
from skysift.io.errors import InputError
from skysift.io.wmap import MASK_NAME, WmapFolder, beam_name, map_name
from skysift.papers.groeneboom import analysis, archive, published, tables


class Archive(SimpleHTTPRequestHandler):
    def copyfile(self, source, outputfile):
        content = source.read()
        if self.server.stalls and self.server.stalls[-1] in self.path:
            self.server.stalls.pop()
            outputfile.write(content[:100])
            self.rfile.read()  # until the client gives up
            return
        outputfile.write(content[:5000] if self.server.broken in self.path else content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    root = tmp_path / "archive"
    root.mkdir()
    archive.simulate(root, published.rows(), nside=8, seed=0)
    for path in list(root.iterdir()):
        folder = {True: "skymaps/5yr", False: "ancillary/beams"}[path.suffix == ".fits"]
        folder = root / ("ancillary" if path.name == MASK_NAME else folder)
        folder.mkdir(parents=True, exist_ok=True)
        path.rename(folder / path.name)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Archive, directory=root)) as running:
        running.root, running.broken, running.stalls = root, "nothing", []
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.shutdown()


def fetch(port, out):
    address = f"http://127.0.0.1:{port}"
    return CliRunner().invoke(main, ["fetch", "wmap5", "--out", str(out), "--archive", address])


def test_fetched_files_are_analysed_as_real(server, tmp_path):
    fits.delval(server.root / "skymaps/5yr" / map_name("K1", False), "SIMULATE")
    assert fetch(server.server_port, tmp_path / "wmap").exit_code == 0
    assert len(list((tmp_path / "wmap").iterdir())) == 18 + 10 + 1
    result = analysis.measure(WmapFolder(tmp_path / "wmap"), published.rows()[0], draws=10, seed=0)
    assert abs(result.pull) < 4
    assert "simulated" not in tables.table_1([result]).title


def test_no_partial_or_false_file_is_kept_and_a_rerun_completes(server, tmp_path):
    out, maps = tmp_path / "wmap", server.root / "skymaps/5yr"
    server.broken, page, absent = map_name("W1", True), map_name("Q1", False), beam_name("V2")
    whole = (maps / page).read_bytes()
    (maps / page).write_text("<html>Down for maintenance</html>")
    (server.root / "ancillary/beams" / absent).rename(tmp_path / absent)

    result = fetch(server.server_port, out)
    assert result.exit_code == 1
    assert f"put them in {out}" in result.stderr
    assert f"{server.broken}: the download broke off" in result.stderr
    assert f"{page}: what arrived is not that file" in result.stderr
    assert f"{absent}: the archive answered 404" in result.stderr
    assert len(list(out.iterdir())) == 29 - 3

    server.broken = "nothing"
    (maps / page).write_bytes(whole)
    (tmp_path / absent).rename(out / absent)
    assert fetch(server.server_port, out).exit_code == 0


def test_with_no_server_every_file_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        result = fetch(not_listening.getsockname()[1], tmp_path)
    assert "29 of 29 files are not in place" in result.stderr
    assert MASK_NAME in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_download_that_stalls_is_retried(server, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "_TIMEOUT_SECONDS", 1)
    server.stalls = [MASK_NAME] * 2
    assert fetch(server.server_port, tmp_path / "wmap").exit_code == 0
    assert not server.stalls


def test_a_beam_cut_short_is_neither_kept_nor_padded(server, tmp_path):
    served = server.root / "ancillary/beams" / beam_name("W1")
    served.write_text("".join(served.read_text().splitlines(keepends=True)[:10]))
    result = fetch(server.server_port, tmp_path / "wmap")
    assert f"{served.name}: what arrived is not that file" in result.stderr
    served.copy_into(tmp_path / "wmap")
    with pytest.raises(InputError, match="cut short"):
        WmapFolder(tmp_path / "wmap").observation("W1", False, 5000.0, 20)
