"""What makes a clip unusable, and the errors that list such clips."""

from collections.abc import Sequence

from ablate.data.audio.files import Header
from ablate.data.checks import counted
from ablate.data.corpus import Corpus
from ablate.data.entries import Entry
from ablate.data.kinds import Kind
from ablate.errors import InputError
from ablate.files import work_folder, write_atomically

_END_TOLERANCE_SECONDS = 0.5  # tables round their times, and decoders disagree a little on an MP3's length
_LISTED = 200


class FlawedDataError(InputError):
    """No study starts on this data, but `ablate data` can still show the `corpus` that the rest of it makes."""

    corpus: Corpus | None = None
    can_skip = False  # whether skip_bad=true is all that it takes


def seconds_of(entry: Entry, header: Header) -> float:
    rest = header.seconds - entry.offset
    return rest if entry.duration is None else min(entry.duration, rest)


def problem_of(entry: Entry, header: Header, kind: Kind) -> str:
    """Why the entry cannot be used, as far as that shows without decoding it; "" if it can."""
    if problem := entry.problem or header.problem:
        return problem
    if getattr(entry.clip, kind.field) is None:
        return f"has no {kind}"
    if not (entry.offset >= 0 and (entry.duration is None or entry.duration > 0)):
        return "its segment must start at 0 or later and last for some time"
    last_onset = max((event.onset for event in entry.clip.events or ()), default=0)
    end = entry.offset + max(entry.duration or 0, last_onset)
    if entry.offset >= header.seconds or end > header.seconds + _END_TOLERANCE_SECONDS:
        cause = header.flaw or "they must be in seconds"
        return f"its times lie past the end of the audio ({header.seconds:.2f} s); {cause}"
    return ""


def unusable(problems: Sequence[str], key: str, *, can_skip: bool) -> FlawedDataError:
    fix = f"mend them, or leave them out with {key}.skip_bad=true" if can_skip else "too few are left to go on"
    if not can_skip and problems[0].endswith("not found"):
        fix = f"check the paths, or say where they start with {key}.audio_root"
    headline = f"{len(problems):,} of the clips cannot be used; {fix}:"
    return FlawedDataError("\n  ".join([headline, *abridged(problems, _LISTED, "unusable-clips.txt")]))


def leaking(pairs: Sequence[str]) -> FlawedDataError:
    more = f". The same goes for {counted(len(pairs) - 1, 'more pair')}:" if pairs[1:] else ""
    headline = f"The same audio is in two splits: {pairs[0]}; keep each clip in one split{more}"
    return FlawedDataError("\n  ".join([headline, *abridged(pairs, _LISTED, "leaks.txt")[1:]]))


def abridged(lines: Sequence[str], most: int, file_name: str) -> list[str]:
    """The first lines. If there are more, all go to a file among the logs, which a last line names."""
    if len(lines) <= most:
        return list(lines)
    listing = work_folder("logs") / file_name
    write_atomically(listing, "\n".join(lines) + "\n")
    return [*lines[:most], f"and {len(lines) - most:,} more, all listed in {listing}"]
