"""Downloads from a loopback server, in subprocesses because huggingface_hub reads HF_ENDPOINT on import."""

import io
import os
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import Mock

import pytest
from huggingface_hub.errors import XetDownloadError

from wordgan.errors import WordganError
from wordgan.vectors import hub

READ_SCRIPT = """
import sys
from wordgan.errors import WordganError
from wordgan.vectors.files import read_vectors
try:
    print(read_vectors(sys.argv[1]).matrix.tolist())
except WordganError as error:
    print(error)
"""


class HubRequestHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requested_paths.append(self.path)
        body = self.server.files.get(self.path, b"")
        self.send_response(200 if body else 404)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", '"abc"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.files.get(self.path, b""))


@pytest.fixture
def hub_server():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("glove.6B.50d.txt", "the 1 2\n")
        archive.writestr("glove.6B.300d.txt", "the 3 4 5\n")
    with HTTPServer(("127.0.0.1", 0), HubRequestHandler) as server:
        server.requested_paths = []
        server.files = {"/stanfordnlp/glove/resolve/main/glove.6B.zip": content.getvalue()}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def read_in_subprocess(name, hub_server, directory):
    """Return the printed matrix or error message for the vector `name`."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("HF_", "HUGGING"))}
    environment |= {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub_server.server_port}",
        "HF_HOME": str(directory),
        "NO_PROXY": "127.0.0.1",
    }
    command = [sys.executable, "-c", READ_SCRIPT, name]
    return subprocess.check_output(command, env=environment, cwd=directory, text=True).strip()


def test_archive_is_downloaded_once_for_all_dimensions(hub_server, tmp_path):
    assert read_in_subprocess("glove.6B.300d", hub_server, tmp_path) == "[[3.0, 4.0, 5.0]]"
    hub_server.requested_paths.clear()
    assert read_in_subprocess("glove.6B.50d", hub_server, tmp_path) == "[[1.0, 2.0]]"
    assert not hub_server.requested_paths


def test_missing_archive_raises_single_line_error(hub_server, tmp_path):
    [message] = read_in_subprocess("glove.42B.300d", hub_server, tmp_path).splitlines()
    assert message.startswith("Cannot download glove.42B.300d.zip")


def test_local_file_takes_precedence_over_vector_name(hub_server, tmp_path):
    (tmp_path / "glove.6B.50d").write_text("the 7 8\n")
    assert read_in_subprocess("glove.6B.50d", hub_server, tmp_path) == "[[7.0, 8.0]]"


@pytest.mark.parametrize("error_type", [RuntimeError, ValueError, ConnectionError, XetDownloadError])
def test_failed_xet_download_raises_wordgan_error(error_type, monkeypatch):
    monkeypatch.setattr(hub, "try_to_load_from_cache", Mock(return_value=None))
    monkeypatch.setattr(hub, "hf_hub_download", Mock(side_effect=error_type("CAS error.\nDetails")))
    with pytest.raises(
        WordganError, match=r"^Cannot download glove\.6B\.zip from \S+: CAS error\. Try again"
    ):
        hub.fetch_archive("glove.6B.50d")
