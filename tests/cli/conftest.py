import shutil
import signal
import sys
from types import SimpleNamespace

import pytest

from ablate.cli import main
from ablate.cli.setup import _load

SMALL = ["data.train_clips=40", "data.held_out_clips=20", "train.epochs=1"]


@pytest.fixture
def ablate(tmp_path, new_database, monkeypatch, capsys):
    """Runs a command in this process, in a new working folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    shutil.copy(new_database, tmp_path)

    def run(command, *words, status=0, small=True):
        _load.cache_clear()  # as in a new process
        extra = ["hydra.launcher.n_jobs=1"] if command in ("study", "train") else []
        if small and command in ("study", "train", "preview", "export"):
            extra += [word for word in SMALL if not (word.startswith("data") and any(w[:5] == "data=" for w in words))]
        try:
            ended = main([command, *extra, *words])
        except SystemExit as stop:
            ended = stop.code
        out, err = capsys.readouterr()
        assert ended == status, out + err
        return SimpleNamespace(out=out, err=err)

    yield run
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]
