"""Fetching a model, from a hub on this machine that can break off."""

import hashlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import constants

from ablate.errors import MissingFileError
from ablate.models.checkpoint import Checkpoint
from tests.models.checkpoints import extractor_for, save

COMMIT = "c" * 40


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        name = Path(self.path).name
        body = self.server.files.get(name)
        self.send_response(404 if body is None else 200)
        body = body or b""
        headers = {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha256(body).hexdigest(), "Content-Length": len(body)}
        for key, value in (headers | ({} if body else {"X-Error-Code": "EntryNotFound"})).items():
            self.send_header(key, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[: len(body) // 2] if name == self.server.cuts else body)

    do_HEAD = do_GET


@pytest.fixture
def hub(tmp_path, monkeypatch):
    save("wav2vec2", tmp_path).save_pretrained(tmp_path, max_shard_size="20KB")
    (tmp_path / "model.safetensors").unlink(missing_ok=True)
    extractor_for("wav2vec2", sampling_rate=8000).save_pretrained(tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.cuts = {file.name: file.read_bytes() for file in tmp_path.iterdir()}, None
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(time, "sleep", lambda seconds: None)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("file", ["config.json", "preprocessor_config.json", "model-00002-of-00002.safetensors"])
def test_a_cut_download_is_one_line_and_the_next_try_completes_it_for_use_offline(hub, file, monkeypatch, caplog):
    hub.cuts = file
    with pytest.raises(MissingFileError, match=r"^[^\n]*me/tiny[^\n]*network[^\n]*$"):
        Checkpoint.find("me/tiny")
    assert not [record for record in caplog.records if record.levelname == "WARNING"]
    hub.cuts = None
    assert Checkpoint.find("me/tiny").revision == COMMIT
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert Checkpoint.find("me/tiny", COMMIT).front_end(16000)[0].model_rate == 8000


def test_offline_an_extractor_that_is_not_cached_is_not_guessed(hub, monkeypatch):
    (Checkpoint.find("me/tiny").folder / "preprocessor_config.json").unlink()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(MissingFileError, match=r"preprocessor_config\.json is not in the cache"):
        Checkpoint.find("me/tiny")


def test_a_model_with_no_extractor_on_the_hub_works_offline_too(hub, monkeypatch):
    del hub.files["preprocessor_config.json"]
    Checkpoint.find("me/tiny")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.warns(UserWarning, match="without its feature extractor"):
        assert Checkpoint.find("me/tiny").front_end(8000)[0].model_rate == 16000
