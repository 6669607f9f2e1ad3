import itertools

import numpy as np
import pytest
import soundfile


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test starts with an empty cache."""
    monkeypatch.setenv("ABLATE_HOME", str(tmp_path / ".home"))
    return tmp_path / ".home"


@pytest.fixture
def wav(tmp_path):
    """Writes a clip under the test's folder: the given audio, or else noise that no other clip has."""
    seeds = itertools.count()

    def write(name, seconds=0.1, rate=8000, audio=None):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if audio is None:
            audio = np.random.default_rng(next(seeds)).uniform(-0.3, 0.3, round(seconds * rate))
        soundfile.write(path, audio, rate)
        return path

    return write


@pytest.fixture
def table(tmp_path):
    """Writes lines of text under the test's folder."""

    def write(name, *lines):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return path

    return write


@pytest.fixture
def pets(wav, tmp_path):
    """A folder with ten clips of each of two classes, from five speakers: `pets/cat/s0_0.wav` and so on."""
    for label, speaker, take in itertools.product(["cat", "dog"], range(5), range(2)):
        wav(f"pets/{label}/s{speaker}_{take}.wav")
    return tmp_path / "pets"


@pytest.fixture
def each_split():
    """The sorted values that a field of the clips takes in the train, valid and test splits."""
    return lambda corpus, field: [
        sorted({getattr(clip, field) for clip in split.clips}) for split in corpus.splits.values()
    ]
