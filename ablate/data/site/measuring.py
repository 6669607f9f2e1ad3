"""Measure a site's folder, or a corpus's training clips."""

import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ablate.data.audio.cache import cached_json, digest
from ablate.data.audio.files import Header, progress, read_headers
from ablate.data.audio.folder import audio_files
from ablate.data.checks import counted, user_path
from ablate.data.site import VERSION
from ablate.data.site.frames import decibels
from ablate.data.site.hearing import hear
from ablate.data.site.pauses import Pauses
from ablate.data.site.speech import is_mostly_speech
from ablate.data.site.stretches import Stretch, clipped_samples, evenly, read, stretches_of, without_offset
from ablate.data.site.summary import summarise
from ablate.errors import InputError
from ablate.profiles import Profile

if TYPE_CHECKING:
    from ablate.data.corpus import Corpus

MOST_FILES, MOST_SECONDS = 4000, 3600  # of a site
MOST_CLIPS, MOST_CLIP_SECONDS = 400, 600  # of a corpus
FIRST_LOOK_SECONDS = 180  # to tell whether the signal is speech
LOWEST_RATE = 1000
FAINT_DB = 2  # of SNR: wind or a crowd alone gives as much


@dataclass(frozen=True)
class MeasuredSite:
    profile: Profile
    pauses: list[Pauses]
    key: str  # the same for the same files, measured in the same way


def measure_site(place: object, rate: int | None = None, is_speech: bool | None = None) -> MeasuredSite:
    """Measures a folder or one file. Without a rate, at its own, and without `is_speech` it finds out."""
    root = user_path("site", place)
    files = audio_files(root) if root.is_dir() else [root]
    if not files:
        raise InputError(f"site: {root} holds no audio files: give a folder of recordings from where the model listens")
    headers = read_headers(evenly(files, MOST_FILES))
    key = [VERSION, len(files), [header.stamp for header in headers.values()], rate, is_speech]
    stored = cached_json("site", key, lambda: _measured(root, headers, len(files), rate, is_speech))
    pauses = [Pauses(Stretch(Path(path), start, seconds), *rest) for path, start, seconds, *rest in stored["pauses"]]
    return MeasuredSite(Profile.from_stored(stored["profile"]), pauses, digest(key))


def measure_clips(corpus: "Corpus") -> tuple[Profile, float]:
    """Returns their profile, and by how many dB a clip's signal is louder than the clip as a whole."""

    def measured() -> list[Any]:
        rate, train = corpus.sample_rate, corpus.splits["train"]
        is_speech = is_mostly_speech(sample_of_clips(corpus, FIRST_LOOK_SECONDS), rate)
        hearings = [hear(audio, rate, is_speech, clipped_samples(audio[:, None])) for audio in sample_of_clips(corpus)]
        if not (ratios := [each.level / each.mean_power for each in hearings if each.level]):
            raise InputError("the training clips are silent, so no site can be set beside them")
        profile = summarise(hearings, rate, is_speech, len(train), float(train.lengths.sum() / rate))
        return [asdict(profile), float(decibels(np.median(ratios)))]

    profile, lead_db = cached_json("clips", [VERSION, corpus.fingerprint, corpus.sample_rate], measured)
    return Profile.from_stored(profile), lead_db


def sample_of_clips(corpus: "Corpus", seconds: float = MOST_CLIP_SECONDS) -> Iterator[np.ndarray]:
    """Validation clips join in, so that every fold gives the same sample."""
    splits = corpus.splits["train"], corpus.splits["valid"]
    rows = sorted((split.digests[row], side, row) for side, split in enumerate(splits) for row in range(len(split)))
    for _, side, row in rows[:MOST_CLIPS]:
        if seconds > 0 and (audio := splits[side].mono(row)[: 60 * corpus.sample_rate]).any():
            seconds -= len(audio) / corpus.sample_rate
            yield without_offset(audio)


def _measured(root: Path, headers: dict[Path, Header], count: int, rate: int | None, is_speech: bool | None) -> Any:
    unread = {str(path): header.problem or "holds no audio" for path, header in headers.items() if not header.seconds}
    every = [each for path, header in headers.items() if header.seconds for each in stretches_of(path, header)]
    if not every:
        raise InputError(f"site: {root} holds no audio that can be read{_example(unread)}")
    seconds = sum(each.seconds for each in every)
    rate = rate or int(np.quantile([headers[each.path].sample_rate for each in every], 0.9, method="higher"))
    if rate < LOWEST_RATE:
        raise InputError(f"site: audio at {rate} Hz cannot be measured: it takes {LOWEST_RATE:,} Hz or more")
    first = read(evenly(every, len(every) * FIRST_LOOK_SECONDS / seconds), rate, {})
    has_voice = is_mostly_speech((audio for _, audio, _ in first), rate)
    is_speech = has_voice if is_speech is None else is_speech

    hearings, pauses, seen = [], [], set()
    chosen = evenly(every, len(every) * MOST_SECONDS / seconds)
    for stretch, audio, clipped in read(progress(chosen, "Measuring the site"), rate, unread):
        if (checksum := (len(audio), zlib.crc32(audio.data))) not in seen:  # a copy could train and test
            seen.add(checksum)
            hearings.append(heard := hear(audio, rate, is_speech, clipped))
            if heard.pause_seconds and heard.level:
                place = [str(stretch.path), stretch.start, stretch.seconds]
                pauses.append([*place, heard.pauses.tolist(), heard.pause_seconds, float(heard.background.sum())])
    if not any(each.level for each in hearings):
        raise InputError(f"site: {root} holds nothing but silence{_example(unread)}")
    profile = summarise(hearings, rate, is_speech, count - len(unread), seconds * count / len(headers))
    notes = (f"{counted(len(unread), 'file')} could not be read{_example(unread)}.",) if unread else ()
    profile = replace(profile, notes=notes, doubt=_doubt(profile, has_voice))
    return {"profile": asdict(profile), "pauses": pauses if profile.snr else []}


def _doubt(profile: Profile, has_voice: bool) -> str:
    if profile.is_speech and not has_voice:
        cause = "The training clips are speech, but little speech was made out at the site"
    elif profile.snr and profile.snr.median < FAINT_DB:
        cause = "The site's signal barely stands out"
    else:
        return ""
    return f"{cause}, so its figures may be those of swells in the background. Background alone belongs in noises=."


def _example(unread: dict[str, str]) -> str:
    return next((f" ({Path(path).name}: {cause})" for path, cause in unread.items()), "")
