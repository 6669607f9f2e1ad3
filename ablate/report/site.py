"""A site beside the training clips: the table, the picture of their spectra, and what could not be measured."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ablate.profiles import Edge, Profile, Spread
from ablate.report.document import Block, Figure, Grid, Note, Page, sections_of, terminal_text
from ablate.report.plots import Lines, Point, Series
from ablate.report.portable import without_folders
from ablate.report.wording import count

SHOWN_DB = 80  # under the highest point of the picture
MOST_LABELS = 8
LOWEST_OCTAVE = -3  # with a label, counted from 1 kHz
NO_SNR = {"silent": "silent pauses", "none": "too few pauses"}


def section(site: Profile) -> Iterator[Block]:
    yield table(site)
    yield spectra(site)
    yield from (replace(note, text=without_folders(note.text)) for note in notes(site))


def page(name: str, site: Profile) -> Page:
    """The report on a site alone."""
    advice = Note("Give your clips as data=..., for a recipe that suits this place.", "This is the site by itself.")
    return Page(name, [_amount(site)], advice, [], [], [], [], sections_of({"The site": section(site)}))


def as_text(site: Profile) -> str:
    return terminal_text([table(site), *notes(site)])


def table(site: Profile) -> Grid:
    columns = {"site": site} | ({"training clips": site.training} if site.training else {})
    rows: dict[str, Callable[[Profile], str]] = {
        "audio": _amount,
        "bottom of the band": lambda one: _edge(one.bottom, "at most"),
        "top of the band": _top,
        "level": lambda one: _spread(one.level, "dBFS"),
        "SNR": lambda one: _spread(one.snr, "dB") if one.snr else f"unknown ({NO_SNR[one.pauses]})",
        "clipping": _clipping,
    }
    signal = "speech" if site.is_speech else "whatever stands out from the background"
    return Grid(
        ["", *columns],
        [[name, *map(in_words, columns.values())] for name, in_words in rows.items()],
        caption=f"The site, measured without labels at {site.sample_rate / 1000:g} kHz. The signal is {signal}.",
        footnote="Level and SNR are those of the signal while it sounds. Brackets hold 80% of the audio.",
    )


def notes(site: Profile) -> Iterator[Note]:
    if text := " ".join(filter(None, [site.doubt, *site.notes])):
        yield Note(text)
    yield Note("; ".join(f"{what} ({why})" for what, why in site.unknown.items()) + ".", "Not measured:")


def spectra(site: Profile) -> Figure:
    """A line has a gap where the background hides the signal."""
    sides = [("reference", "training clips", site.training)] if site.training else []
    sides.append(("main", "site", site))
    known = [at for *_, one in sides for at in (*one.signal_db, *one.background_db) if at is not None]
    span = max(min(known), max(known) - SHOWN_DB), max(known)
    octaves = range(LOWEST_OCTAVE, math.floor(math.log2(site.sample_rate / 2000)) + 1)
    labelled = octaves[:: -(len(octaves) // MOST_LABELS + 1)]
    labels = {float(at): f"{2**at}k" if at >= 0 else f"{1000 * 2**at:.0f}" for at in labelled}
    panels = []
    for title, key in (("Signal", "signal_db"), ("Background", "background_db")):
        series = [
            line for style, name, one in sides for line in _lines(style, name, one.hertz, getattr(one, key), span[0])
        ]
        panels += [Lines(f"{title}, in dBFS per Hz", "Hz", series, labels, span, 340, 240)] if series else []
    return Figure("site", "The spectra of the signal and of the background", panels)


def _lines(
    style: str, name: str, hertz: Sequence[float], values: Sequence[float | None], lowest: float
) -> list[Series]:
    points = [
        (math.log2(at / 1000), Point(math.nan if value is None else max(value, lowest)))
        for at, value in zip(hertz, values, strict=True)
    ]
    runs = [list(run) for is_known, run in itertools.groupby(points, lambda each: each[1].known) if is_known]
    return [Series(style, run, "" if number else name) for number, run in enumerate(runs)]


def _amount(one: Profile) -> str:
    sample = f", {_time(one.measured_seconds)} measured" if one.measured_seconds < 0.9 * one.seconds else ""
    return f"{_time(one.seconds)} in {count(one.recordings, 'recording')}{sample}"


def _time(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.0f} h"


def _top(one: Profile) -> str:
    if one.tops:
        return f"varies, from {_hertz(one.tops[0].hz)} to {_edge(one.tops[-1], 'at least', guesses=False)}"
    return _edge(one.top, "at least")


def _edge(edge: Edge, bound: str, guesses: bool = True) -> str:
    if edge.is_sure:
        return _hertz(edge.hz) if edge.order else f"{_hertz(edge.hz)} (no cut)"
    guess = f", perhaps {_hertz(edge.hz)}" if edge.order and guesses else ""
    return f"{bound} {_hertz(edge.reach_hz)}{guess}"


def _hertz(value: float) -> str:
    return f"{float(f'{value:.2g}'):,.0f} Hz"


def _spread(spread: Spread, unit: str) -> str:
    low, median, high = (str(round(each)).replace("-", "−") for each in (spread.low, spread.median, spread.high))
    return f"{median} {unit}" + (f" ({low} to {high})" if low != high else "")


def _clipping(one: Profile) -> str:
    if not one.clipped_stretches:
        return "none found"
    return f"{100 * one.clipped_samples:.2g}% of samples, in {max(one.clipped_stretches, 0.01):.0%} of the audio"
