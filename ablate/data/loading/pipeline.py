"""From the entries that a reader found to a corpus: check, cut, split, decode, and guard against leaks."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from ablate.data.audio.bank import Bank
from ablate.data.audio.files import MAX_CLIP_SECONDS, Header, read_headers
from ablate.data.checks import RULES, check_flag, check_number, counted, some
from ablate.data.clip import Clip, Fit
from ablate.data.corpus import SPLITS, Corpus, Split, make_corpus
from ablate.data.entries import Entry, ReadingNotes
from ablate.data.kinds import LABEL, Kind
from ablate.data.loading.decoding import audio_warnings, decode_all
from ablate.data.loading.problems import leaking, problem_of, seconds_of, unusable
from ablate.data.loading.rate import MAX_SAMPLE_RATE, keeping_rate, usual_rate
from ablate.data.loading.unsplit import Scored, unsplit_corpus, without_label
from ablate.data.loading.windows import MAX_WINDOW_SECONDS, USUAL_WINDOW_SECONDS, Window, cut, has_times, window_lengths
from ablate.data.splits.copies import find_copies
from ablate.data.splits.even import divide_evenly
from ablate.data.splits.leaks import audio_in_two_splits, label_warnings, recording_warnings, with_keys
from ablate.data.splits.splitting import divide
from ablate.data.splits.subset import subset
from ablate.errors import InputError, InputTypeError
from ablate.files import short_names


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
    window: float | None = None
    rules: int = RULES
    channels: str = "mix"
    scored: Scored | None = None  # in place of splits, for a probe of a trained model

    def __post_init__(self) -> None:
        if self.sample_rate is not None:
            check_number("data.sample_rate", self.sample_rate, 1000, MAX_SAMPLE_RATE, whole=True)
        if self.duration is not None:
            check_number("data.duration", self.duration, 0.01, MAX_CLIP_SECONDS)
        if self.window is not None:
            check_number("data.window", self.window, 0.1, MAX_WINDOW_SECONDS)
        if self.max_hours is not None:
            check_number("data.max_hours", self.max_hours, 0.0001, 1_000_000)
        check_number("data.valid_share", self.valid_share, 0.001, 0.45)
        check_number("data.test_share", self.test_share, 0.001, 0.45)
        check_number("data.seed", self.seed, 0, 2**32, whole=True)
        check_number("data.rules", self.rules, 1, RULES, whole=True)
        if self.fit not in ("crop", "pad", "repeat"):
            raise InputError(f"data.fit must be crop, pad or repeat, not {self.fit!r}")
        if self.channels not in ("mix", "keep"):
            raise InputError(f"data.channels must be mix or keep, not {self.channels!r}")
        check_flag("data.skip_bad", self.skip_bad)

    @property
    def keeps_channels(self) -> bool:
        return self.channels == "keep"

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Options":
        """From the keywords that a loader had no use for itself."""
        if unknown := set(options) - {field.name for field in fields(cls)}:
            raise InputTypeError(f"data.{min(unknown)} is not a setting of this data; --cfg job shows those that are")
        return cls(**options)


def load(
    name: str, entries: Sequence[Entry], kind: Kind, options: Options, findings: ReadingNotes | None = None
) -> Corpus:
    """Entries keep the split that they were given. A split that none was given is taken from the training clips."""
    if options.scored:
        return _load_unsplit(name, entries, kind, options, findings or ReadingNotes())
    fit = Fit(options.duration, options.fit)
    entries, headers, problems = check(
        entries, kind, fit, options.skip_bad, window=options.window, sized=bool(options.max_hours), rules=options.rules
    )
    rates = Counter(header.sample_rate for header in headers.values() if not header.problem)
    sample_rate = options.sample_rate or usual_rate(rates)
    if options.rules > 1:
        entries = with_keys(entries)
        sample_rate = options.sample_rate or keeping_rate(entries, headers, kind, sample_rate)
    findings = (findings or ReadingNotes()) + ReadingNotes(
        guesses=tuple(_guesses(entries, rates, sample_rate, options))
    )

    try:
        entries, parts, warnings = _within_budget(entries, _assign(entries, kind, options), headers, kind, options)
        bank, problems = decode_all(entries, headers, sample_rate, problems, True, keep_channels=options.keeps_channels)
        is_whole = not warnings
        if options.rules > 1:
            with bank.opened() as audio:
                originals = find_copies(audio, bank.digests, sample_rate)
            if len(set(originals)) < len(entries):
                entries = with_keys(entries, originals)
                parts = _assign(entries, kind, options) if is_whole else parts
        warnings += _skipped(problems) if options.skip_bad else []
        warnings += [*audio_warnings(bank), *label_warnings(entries, parts, bank, kind)]
        if options.keeps_channels and bank.channels.max() == 1:
            warnings.append("data.channels=keep changes nothing: each clip has one channel, or its layout picks one.")
        corpus, pairs = _assemble(name, entries, parts, bank, sample_rate, kind, options, warnings)
    except InputError as error:
        if not problems:
            raise
        # A split that is empty or short of classes most likely lacks these clips.
        raise InputError(f"{unusable(problems, 'data', can_skip=False)}\nWithout them: {error}") from None

    corpus = replace(corpus, findings=findings, window=options.window)
    if problems and not options.skip_bad:
        flawed = unusable(problems, "data", can_skip=True)
    elif pairs:
        flawed = leaking(pairs)
    else:
        return corpus
    flawed.corpus, flawed.can_skip = corpus, not pairs
    raise flawed


def _load_unsplit(name: str, entries: Sequence[Entry], kind: Kind, options: Options, findings: ReadingNotes) -> Corpus:
    scored, fit = options.scored, Fit(options.duration, options.fit)
    assert scored
    if not scored.labels:  # any label will do until the clips are chosen
        kind, entries = LABEL, [replace(e, clip=replace(without_label(e.clip, kind), label="")) for e in entries]
    entries, headers, problems = check(entries, kind, fit, options.skip_bad, window=options.window, rules=options.rules)
    if problems and not options.skip_bad:
        raise unusable(problems, "data", can_skip=True)
    splits = [entry.split for entry in entries]
    rows = scored.rows([entry.clip for entry in entries], splits, kind)
    entries = [entries[row] for row in rows]
    # The highest, since the model may use all that the files hold.
    sample_rate = options.sample_rate or min(max(headers[entry.path].sample_rate for entry in entries), MAX_SAMPLE_RATE)
    bank, problems = decode_all(
        entries, headers, sample_rate, problems, options.skip_bad, keep_channels=options.keeps_channels
    )
    clips = {
        row: e.clip if scored.labels else replace(e.clip, label=None)
        for row, e in enumerate(entries)
        if bank.lengths[row]
    }
    if not clips:
        raise unusable(problems, "data", can_skip=False)
    warnings = [*scored.notes(splits, rows), *audio_warnings(bank), *_skipped(problems)]
    corpus = unsplit_corpus(
        name, Split.from_bank(bank, clips, sample_rate, kind, fit), warnings, labelled=scored.labels
    )
    return replace(corpus, findings=findings, window=options.window)


def _skipped(problems: Sequence[str]) -> list[str]:
    return [f"Skipped {counted(len(problems), 'unusable clip')} (data.skip_bad): {some(problems, 3)}."] * bool(problems)


def check(
    entries: Sequence[Entry],
    kind: Kind,
    fit: Fit,
    skip_bad: bool,
    key: str = "data",
    window: float | None = None,
    *,
    sized: bool = False,
    rules: int = RULES,
) -> tuple[list[Entry], dict[Path, Header], list[str]]:
    """The entries that look usable, cut and grouped; their files' headers; and what is wrong with the rest.

    Only if `sized` does every header have a length.
    """
    kind.check_fit(fit)
    can_cut = not kind.fit_problem(Fit(USUAL_WINDOW_SECONDS), math.inf)
    if window and not can_cut:
        raise InputError(f"data.window cannot share out {kind.plural} among windows; list segments in a manifest")
    uses = Counter(entry.path for entry in entries)
    all_timed = window or kind.fit_problem(fit, math.inf)
    untimed = () if all_timed else uses.keys() - {entry.path for entry in entries if has_times(entry)}
    headers = read_headers(uses, untimed, by_sample=not (sized or skip_bad))  # what is skipped takes no part in a split
    entries = [entry.given_length(headers[entry.path].seconds) for entry in entries]
    found = [problem_of(entry, headers[entry.path], kind) for entry in entries]
    lengths = [0 if bad else seconds_of(entry, headers[entry.path]) for entry, bad in zip(entries, found, strict=True)]
    windows = window_lengths(entries, lengths, window, fit.seconds) if can_cut else [None] * len(entries)

    names = short_names(uses)
    usable: list[Entry] = []
    problems, over_limit = [], False
    for entry, problem, seconds, length in zip(entries, found, lengths, windows, strict=True):
        if seconds > MAX_CLIP_SECONDS and not length:
            over_limit = True
            problem = f"{seconds:,.0f} s is past the limit of {MAX_CLIP_SECONDS} s; list segments of it in a manifest"
            if can_cut:
                problem += f", or add data.window={USUAL_WINDOW_SECONDS} if its label holds throughout"
        if problem := problem or kind.fit_problem(fit, seconds):
            problems.append(f"{entry}: {problem}")
            continue
        recording = (entry.folder if rules > 1 else "") + names[entry.path]
        group = kind.group(entry.clip) or (recording if length or uses[entry.path] > 1 else None)
        grouped = replace(entry, clip=replace(entry.clip, group=group))
        usable += cut(grouped, seconds, length) if length else [grouped]
    # Other problems wait for decoding, which can find more, so that the user gets one complete list.
    if (len(usable) < len(SPLITS) and problems) or (over_limit and not skip_bad):
        raise unusable(problems, key, can_skip=len(usable) >= len(SPLITS))
    return usable, headers, problems


def _guesses(entries: Sequence[Entry], rates: Counter[int], sample_rate: int, options: Options) -> Iterator[str]:
    """What loading decided unasked, where that could change a verdict."""
    if windows := [entry for entry in entries if isinstance(entry, Window)]:
        recordings = counted(len({window.path for window in windows}), "recording")
        yield f"{len(windows):,} windows of {windows[0].duration:g} s were cut from {recordings} (data.window)."
    if not options.sample_rate and sample_rate > usual_rate(rates):
        lost = f"most of some classes' sound lies above {usual_rate(rates) / 2000:g} kHz"
        yield f"The sample rate is {sample_rate / 1000:g} kHz, as {lost} (data.sample_rate)."
    elif not options.sample_rate and max(rates) > sample_rate:
        yield (
            f"Sound above {sample_rate / 2000:g} kHz was dropped, from files with a sample rate of up to "
            f"{max(rates) / 1000:g} kHz (data.sample_rate)."
        )
    if min(rates) < sample_rate <= max(rates):
        yield (
            f"Some files have no sound above {min(rates) / 2000:g} kHz, while others do. If that goes with their "
            f"labels, a model can learn it: use data.sample_rate={min(rates)}."
        )
    if made := [part for part in SPLITS[1:] if part not in _given(entries)]:
        taken = f"The {' and '.join(made)} clips were drawn at random from the training clips"
        if any(entry.clip.group for entry in entries):
            yield f"{taken}, by speaker or group where there are enough (data.seed)."
            if alone := sum(not entry.clip.group and entry.split in (None, "train") for entry in entries):
                yield f"Where the speaker or group is not known ({counted(alone, 'clip')}), each clip was drawn alone."
        else:
            yield (
                f"{taken}, as if no two had the same speaker or source. If some do, scores will be too good: say "
                "which with data.speaker_pattern, or with a table's column speaker or group."
            )


def divided(entries: Sequence[Entry], shares: Mapping[str, float], kind: Kind, seed: int, rules: int) -> list[str]:
    """Each entry's part. With too few groups, clips stay together by speaker, or else by recording."""
    clips, fewest = [entry.clip for entry in entries], kind.groups_per_split
    if (groups := len({(clip.group or "").casefold() or clip.name for clip in clips})) < fewest * len(shares):
        raise InputError(f"{groups} {kind}s are too few for {', '.join(shares)}: each needs {fewest} of its own")
    uses = Counter(entry.path for entry in entries)
    names = short_names(uses)
    recordings = [entry.folder + names[entry.path] if uses[entry.path] > 1 else None for entry in entries]
    speakers = [(clip.speaker or "").casefold() or name for clip, name in zip(clips, recordings, strict=True)]
    windows = [name if isinstance(entry, Window) else None for entry, name in zip(entries, recordings, strict=True)]
    return (divide if rules > 1 else divide_evenly)(clips, shares, kind, seed, speakers, recordings, windows)


def _given(entries: Sequence[Entry]) -> set[str | None]:
    return {entry.split for entry in entries if not entry.split_is_short}


def _assign(entries: Sequence[Entry], kind: Kind, options: Options) -> list[str]:
    parts = [entry.split or "train" for entry in entries]
    pool = [row for row, part in enumerate(parts) if part == "train"]
    if not pool:
        raise InputError("No clip is in the train split; name the training clips with data.train or a split column")
    wanted, given = {"valid": options.valid_share, "test": options.test_share}, _given(entries)
    if shares := {part: share for part, share in wanted.items() if part not in given}:
        shares = {"train": 1 - sum(shares.values()), **shares}
        pooled = [entries[row] for row in pool]
        for row, part in zip(pool, divided(pooled, shares, kind, options.seed, options.rules), strict=True):
            parts[row] = part
    if len(set(parts)) < len(SPLITS) and any(isinstance(entry, Window) for entry in entries):
        raise InputError(
            "There are too few recordings to fill three splits, as each stays in one: neighbouring windows sound too "
            "alike to test on. Add recordings, or save far-apart stretches of them as files of their own"
        )
    return parts


def _within_budget(
    entries: list[Entry], parts: list[str], headers: Mapping[Path, Header], kind: Kind, options: Options
) -> tuple[list[Entry], list[str], list[str]]:
    """The same share of every split, their parts, and a warning if that is not all."""
    seconds = [seconds_of(entry, headers[entry.path]) for entry in entries]
    if not options.max_hours or (share := options.max_hours * 3600 / sum(seconds)) >= 1:
        return entries, parts, []
    kept = []
    for part in SPLITS:
        rows = [row for row in range(len(entries)) if parts[row] == part]
        clips, lengths = [entries[row].clip for row in rows], [seconds[row] for row in rows]
        kept += [rows[place] for place in subset(clips, lengths, share * sum(lengths), kind, options.seed)]
    kept.sort()
    warning = (
        f"Only {options.max_hours:g} of {sum(seconds) / 3600:.3g} hours were used (data.max_hours). "
        "Less data inflates the gains of augmentation, so expect smaller ones on the whole corpus."
    )
    return [entries[row] for row in kept], [parts[row] for row in kept], [warning]


def _assemble(
    name: str,
    entries: Sequence[Entry],
    parts: Sequence[str],
    bank: Bank,
    sample_rate: int,
    kind: Kind,
    options: Options,
    warnings: list[str],
) -> tuple[Corpus, list[str]]:
    """The corpus, and the pairs of clips that put the same audio in two of the splits that the user gave."""
    copies, pairs = audio_in_two_splits(entries, parts, bank, sample_rate)
    leaks = [f"The same audio is in two splits, in {counted(len(pairs), 'pair')} of clips."] if pairs else []
    if copies:
        names = some(entries[row].clip.name for row in copies)
        leaks.append(f"Left out {counted(len(copies), 'clip')} whose sound is already in another split: {names}.")
    leaks += recording_warnings(entries, parts)

    clips: dict[str, dict[int, Clip]] = {part: {} for part in SPLITS}
    for row, (entry, part) in enumerate(zip(entries, parts, strict=True)):
        if bank.lengths[row] and row not in copies:
            clips[part][row] = entry.clip
    if empty := [part for part in SPLITS if not clips[part]]:
        fix = "raise data.max_hours" if options.max_hours else "each class needs three or more different clips"
        raise InputError(f"{name} leaves no clips for the {empty[0]} split; {fix}")
    fit = Fit(options.duration, options.fit)
    splits = {part: Split.from_bank(bank, clips[part], sample_rate, kind, fit) for part in SPLITS}
    return make_corpus(name, splits, warnings=warnings, leaks=leaks), pairs
