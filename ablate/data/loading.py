"""From the entries that a reader found to a corpus: check, split, decode, and guard against leaks."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from ablate.data.audio import Header, decode, progress, read_headers
from ablate.data.bank import Bank, cached_bank
from ablate.data.checks import check_flag, check_number, some
from ablate.data.clip import Clip, Fit
from ablate.data.corpus import SPLITS, Corpus, Split, make_corpus
from ablate.data.entries import Entry
from ablate.data.kinds import Kind
from ablate.data.leaks import held_out_copies
from ablate.data.splitting import divide, subset
from ablate.errors import InputError, InputTypeError
from ablate.files import work_folder, write_atomically

MAX_CLIP_SECONDS = 600
_END_TOLERANCE_SECONDS = 0.5  # tables round their times, and decoders disagree a little on an MP3's length
_LISTED_PROBLEMS = 200


@dataclass(frozen=True)
class Options:
    """The settings that every corpus of files shares."""

    sample_rate: int | None = None
    duration: float | None = None
    fit: str = "pad"
    max_hours: float | None = None
    skip_bad: bool = False
    valid_share: float = 0.15
    test_share: float = 0.15
    seed: int = 0

    def __post_init__(self) -> None:
        if self.sample_rate is not None:
            check_number("data.sample_rate", self.sample_rate, 1000, 384_000, whole=True)
        if self.duration is not None:
            check_number("data.duration", self.duration, 0.01, MAX_CLIP_SECONDS)
        if self.max_hours is not None:
            check_number("data.max_hours", self.max_hours, 0.0001, 1_000_000)
        check_number("data.valid_share", self.valid_share, 0.001, 0.45)
        check_number("data.test_share", self.test_share, 0.001, 0.45)
        check_number("data.seed", self.seed, 0, 2**32, whole=True)
        if self.fit not in ("crop", "pad", "repeat"):
            raise InputError(f"data.fit must be crop, pad or repeat, not {self.fit!r}")
        check_flag("data.skip_bad", self.skip_bad)

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Options":
        """From the keywords that a loader had no use for itself."""
        if unknown := set(options) - {field.name for field in fields(cls)}:
            raise InputTypeError(f"data.{min(unknown)} is not a setting of this data; --cfg job shows those that are")
        return cls(**options)


def load(name: str, entries: Sequence[Entry], kind: Kind, options: Options) -> Corpus:
    """Entries keep the split that they were given. A split that none was given is taken from the training clips."""
    fit = Fit(options.duration, options.fit)
    entries, headers, problems = check(entries, kind, fit, options.skip_bad)
    rates = Counter(header.sample_rate for header in headers.values() if not header.problem)
    sample_rate = options.sample_rate or min(max(rates.most_common(1)[0][0], 8000), 16000)

    warnings = []
    parts = _assign(entries, kind, options)
    seconds = [_seconds(entry, headers[entry.path]) for entry in entries]
    if options.max_hours and (share := options.max_hours * 3600 / sum(seconds)) < 1:
        rows = _subset(entries, parts, seconds, share, kind, options.seed)
        entries, parts = [entries[row] for row in rows], [parts[row] for row in rows]
        warnings.append(
            f"Only {options.max_hours:g} of {sum(seconds) / 3600:.3g} hours were used (data.max_hours). "
            "Less data inflates the gains of augmentation, so expect smaller ones on the whole corpus."
        )

    bank, skipped = decode_all(entries, headers, sample_rate, problems, options.skip_bad)
    if skipped:
        warnings.append(f"Skipped {len(skipped):,} unusable clips (data.skip_bad): {some(skipped, 3)}.")
    copies = held_out_copies(entries, parts, bank, sample_rate)
    if copies:
        names = some(entries[row].clip.name for row in copies)
        warnings.append(f"Left out {len(copies):,} clips whose audio is already in another split: {names}.")

    clips: dict[str, dict[int, Clip]] = {part: {} for part in SPLITS}
    for row, (entry, part) in enumerate(zip(entries, parts, strict=True)):
        if bank.lengths[row] and row not in copies:
            clips[part][row] = entry.clip
    if empty := [part for part in SPLITS if not clips[part]]:
        fix = "raise data.max_hours" if options.max_hours else "each class needs three or more different clips"
        raise InputError(f"{name} leaves no clips for the {empty[0]} split; {fix}")
    splits = {part: Split.from_bank(bank, clips[part], sample_rate, kind, fit) for part in SPLITS}
    return make_corpus(name, splits, warnings=warnings)


def check(
    entries: Sequence[Entry], kind: Kind, fit: Fit, skip_bad: bool, key: str = "data"
) -> tuple[list[Entry], dict[Path, Header], list[str]]:
    """The entries that look usable, with their groups; their files' headers; and what is wrong with the rest."""
    kind.check_fit(fit)
    headers = read_headers(entry.path for entry in entries)
    uses = Counter(entry.path for entry in entries)
    root = os.path.commonpath([path.parent for path in uses])
    usable, problems, over_limit = [], [], False
    for entry in entries:
        header = headers[entry.path]
        problem = entry.problem or header.problem or _missing_label(entry.clip, kind) or _bad_times(entry, header)
        seconds = _seconds(entry, header)
        if not problem and seconds > MAX_CLIP_SECONDS:
            over_limit = True
            problem = f"{seconds:,.0f} s is past the limit of {MAX_CLIP_SECONDS} s; list segments of it in a manifest"
        problem = problem or kind.fit_problem(fit, seconds)
        if problem:
            problems.append(f"{entry}: {problem}")
        else:
            recording = entry.path.relative_to(root).as_posix() if uses[entry.path] > 1 else None
            group = kind.group(entry.clip) or recording
            usable.append(replace(entry, clip=replace(entry.clip, group=group)))
    # Other problems wait for decoding, which can find more, so that the user gets one complete list.
    if (len(usable) < len(SPLITS) and problems) or (over_limit and not skip_bad):
        raise _unusable(problems, key, can_skip=len(usable) >= len(SPLITS))
    return usable, headers, problems


def decode_all(
    entries: Sequence[Entry],
    headers: Mapping[Path, Header],
    sample_rate: int,
    problems: list[str],
    skip_bad: bool,
    key: str = "data",
) -> tuple[Bank, list[str]]:
    """The entries' audio, empty where it is damaged, and all that was skipped."""

    def produce() -> Iterator[tuple[np.ndarray, str]]:
        for entry in progress(entries, "Decoding"):
            try:
                yield decode(entry.path, sample_rate, entry.offset, entry.duration), ""
            except ValueError as error:
                yield np.zeros(0), str(error)

    stretches = [(headers[entry.path].stamp, entry.offset, entry.duration) for entry in entries]
    bank = cached_bank("audio", [sample_rate, stretches], produce)
    problems = problems + [f"{entry}: {note}" for entry, note in zip(entries, bank.notes, strict=True) if note]
    if problems and not skip_bad:
        raise _unusable(problems, key, can_skip=True)
    return bank, problems


def _unusable(problems: list[str], key: str, *, can_skip: bool) -> InputError:
    fix = f"mend them, or leave them out with {key}.skip_bad=true" if can_skip else "too few are left to go on"
    if not can_skip and problems[0].endswith("not found"):
        fix = f"check the paths, or say where they start with {key}.audio_root"
    lines = [f"{len(problems):,} of the clips cannot be used; {fix}:", *problems[:_LISTED_PROBLEMS]]
    if len(problems) > _LISTED_PROBLEMS:
        listing = work_folder("logs") / "unusable-clips.txt"
        write_atomically(listing, "\n".join(problems) + "\n")
        lines.append(f"and {len(problems) - _LISTED_PROBLEMS:,} more, all listed in {listing}")
    return InputError("\n  ".join(lines))


def _seconds(entry: Entry, header: Header) -> float:
    rest = header.seconds - entry.offset
    return rest if entry.duration is None else min(entry.duration, rest)


def _missing_label(clip: Clip, kind: Kind) -> str:
    return f"has no {kind}" if getattr(clip, kind.field) is None else ""


def _bad_times(entry: Entry, header: Header) -> str:
    if not (entry.offset >= 0 and (entry.duration is None or entry.duration > 0)):
        return "its segment must start at 0 or later and last for some time"
    end = entry.offset + (entry.duration or 0)
    late_event = any(event.onset > header.seconds + _END_TOLERANCE_SECONDS for event in entry.clip.events or ())
    if late_event or entry.offset >= header.seconds or end > header.seconds + _END_TOLERANCE_SECONDS:
        return f"its times lie past the end of the audio ({header.seconds:.2f} s); they must be in seconds"
    return ""


def _assign(entries: Sequence[Entry], kind: Kind, options: Options) -> list[str]:
    parts = [entry.split or "train" for entry in entries]
    pool = [row for row, part in enumerate(parts) if part == "train"]
    if not pool:
        raise InputError("No clip is in the train split; name the training clips with data.train or a split column")
    wanted = {"valid": options.valid_share, "test": options.test_share}
    if shares := {part: share for part, share in wanted.items() if part not in parts}:
        shares = {"train": 1 - sum(shares.values()), **shares}
        for row, part in zip(
            pool, divide([entries[row].clip for row in pool], shares, kind, options.seed), strict=True
        ):
            parts[row] = part
    return parts


def _subset(
    entries: Sequence[Entry], parts: list[str], seconds: list[float], share: float, kind: Kind, seed: int
) -> list[int]:
    """The same share of every split."""
    kept = []
    for part in SPLITS:
        rows = [row for row in range(len(entries)) if parts[row] == part]
        clips, lengths = [entries[row].clip for row in rows], [seconds[row] for row in rows]
        kept += [rows[place] for place in subset(clips, lengths, share * sum(lengths), kind, seed)]
    return sorted(kept)
