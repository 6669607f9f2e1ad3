"""Public corpora with a layout of their own."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from ablate.data.audio.folder import audio_files
from ablate.data.checks import user_path
from ablate.data.clip import Clip
from ablate.data.corpus import Corpus
from ablate.data.entries import Entry, ReadingNotes
from ablate.data.kinds import as_kind
from ablate.data.loading.pipeline import Options, load
from ablate.errors import InputError, MissingFileError
from ablate.tables import read_text

_FSDD_HELD_OUT = {"george": "valid", "yweweler": "valid", "lucas": "test"}
# The fields of Clip that each corpus has enough of to learn from.
_FSDD_FIELDS = {"label"}
_AN4_FIELDS = {"text", "speaker"}
_FIXED = {"rules": 1}  # these corpora never grow, so their splits and folds can follow the shares exactly


def load_fsdd(path: str | Path, *, kind: str, **options: Any) -> Corpus:
    """The Free Spoken Digit Dataset, split by speaker: its official test set holds no new voice.

    Args:
        path: the data set's folder, or its `recordings`.
        kind: the kind of label; FSDD has `label`.
        options: `sample_rate`, `duration` and the others that `load_files` takes.

    Example:
        >>> import soundfile
        >>> from ablate.data import load_fsdd, speech
        >>> for seed, name in enumerate(["0_theo_0", "1_theo_0", "0_george_0", "1_lucas_0"]):
        ...     soundfile.write(f"{name}.wav", speech(0.2, 8000, seed), 8000)
        >>> [clip.name for clip in load_fsdd(".", kind="label").splits["test"].clips]
        ['1_lucas_0.wav']
    """
    kind, settings = as_kind(kind), Options.of(_FIXED | options)
    if kind.field not in _FSDD_FIELDS:
        raise InputError("FSDD has one label for each clip, so it suits task=classify only")
    folder = user_path("data.path", path)
    recordings = folder / "recordings" if (folder / "recordings").is_dir() else folder
    entries, passed_over = [], []
    for file in audio_files(recordings):
        if match := re.fullmatch(r"(\d)_([a-z]+)_\d+", file.stem):
            clip = Clip(file.name, label=match[1], speaker=match[2])
            entries.append(Entry(clip, file, split=_FSDD_HELD_OUT.get(match[2], "train")))
        else:
            passed_over.append((file, "not named like 0_jackson_0.wav"))
    if not entries:
        raise MissingFileError(f"{folder} has no recordings/0_jackson_0.wav or the like; point data.path at FSDD")
    return replace(load("fsdd", entries, kind, settings, ReadingNotes(passed_over=tuple(passed_over))), may_rotate=True)


def load_an4(path: str | Path, *, kind: str, **options: Any) -> Corpus:
    """CMU's AN4 with its official test set. It has no validation set, so some training speakers serve as one.

    Args:
        path: the folder that holds `etc` and the audio.
        kind: the kind of label; AN4 has `text` and `speaker`.
        options: `sample_rate`, `valid_share` and the others that `load_files` takes.

    Example:
        >>> from pathlib import Path
        >>> import soundfile
        >>> from ablate.data import load_an4, speech
        >>> for seed, name in enumerate(["an1-ann-b", "an2-bob-b", "an3-cy-b"]):
        ...     soundfile.write(f"{name}.wav", speech(0.2, 8000, seed), 8000)
        >>> Path("etc").mkdir()
        >>> _ = Path("etc/an4_train.transcription").write_text("YES (an1-ann-b)\\nNO (an2-bob-b)")
        >>> _ = Path("etc/an4_test.transcription").write_text("GO (an3-cy-b)")
        >>> load_an4(".", kind="text").splits["test"].clips[0].text
        'GO'
    """
    kind, settings = as_kind(kind), Options.of(_FIXED | options)
    if kind.field not in _AN4_FIELDS:
        raise InputError("AN4 has transcripts and speakers, so it suits task=asr and task=speaker only")
    folder = user_path("data.path", path)
    files = {file.stem: file for file in audio_files(folder)}
    entries = []
    for part in ("train", "test"):
        listing = folder / "etc" / f"an4_{part}.transcription"
        if not listing.is_file():
            raise MissingFileError(f"{folder} has no etc/{listing.name}; point data.path at AN4")
        for line, content in enumerate(read_text(listing).split("\n"), 1):
            if match := re.fullmatch(r"(.*)\((\w+-(\w+)-\w+)\)\s*", content):
                words, name, speaker = match.groups()
                clip = Clip(name, text=" ".join(re.sub("</?s>", " ", words).split()), speaker=speaker)
                file = files.get(name, folder / "wav" / f"{name}.wav")
                entries.append(Entry(clip, file, where=f"{listing.name} line {line}", split=part))
    if not entries:
        raise InputError(f"{folder / 'etc'} lists no utterances; point data.path at AN4")
    unlisted = sorted(set(files.values()) - {entry.path for entry in entries})
    findings = ReadingNotes(passed_over=tuple((file, "has no transcript") for file in unlisted))
    return replace(load("an4", entries, kind, settings, findings), may_rotate=True)
