"""The transforms that make training clips sound like a site: exactly for its condition, and with room for training."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ablate.data.site.band import BOTTOM_TOLERANCE, TOP_TOLERANCE, attenuation_db
from ablate.data.site.frames import decibels
from ablate.data.site.measuring import MeasuredSite, measure_clips, measure_site, sample_of_clips
from ablate.data.site.pauses import divide, write_noise
from ablate.errors import InputError
from ablate.files import relative_path, work_folder
from ablate.profiles import Profile

if TYPE_CHECKING:
    from ablate.data.corpus import Corpus

Arguments = dict[str, Any]

USUAL_ORDER, STEEPEST = 4, 16  # of BandLimit
HIDDEN_RATIO = 3  # how far under the best guess training looks for a hidden edge, at most
LOWEST_CUT_HZ = 180  # a lower edge may be the voice's own
SNR_ROOM_DB, GAIN_ROOM_DB = 3, 4
OFTEN_CLIPPED = 0.2  # as a share of the stretches
HIGHEST_P = 0.7  # as for the band and the noise, so that the model still hears some clips as they are


@dataclass(frozen=True)
class Match:
    """Arguments by config group, in the order in which they act. A group that would change nothing is absent."""

    profile: Profile  # with the training clips' beside it
    training: dict[str, Arguments]
    condition: dict[str, Arguments]
    files: frozenset[Path]  # those with pauses


def match_site(place: object, corpus: "Corpus | None") -> Match:
    """Without a corpus there is no condition, and no level or clipping to set the site's against."""
    clips, lead_db = measure_clips(corpus) if corpus else (None, 0.0)
    measured = measure_site(place, clips.sample_rate, clips.is_speech) if clips else measure_site(place)
    site = replace(measured.profile, training=clips)
    if site.pauses == "none":
        raise InputError(
            f"site: {place} has too few pauses to tell its background from its signal. Give uncut recordings, with the "
            "gaps between the sounds. If these hold background alone, give them as noises= instead"
        )
    condition, training = ({"bandlimit": band} if band else {} for band in _band(site))
    if site.snr:
        sources, notes = _noise_files(measured, str(place), holds_out=corpus is not None)
        low, high = site.snr.low - lead_db, site.snr.high - lead_db
        training["noise"] = {"source": sources[0], "snr_db": _decibels(low - SNR_ROOM_DB, high + SNR_ROOM_DB)}
        condition["noise"] = {"source": sources[-1], "snr_db": _decibels(low, high)}
        site = replace(site, noise_file=sources[0], notes=(*site.notes, *notes))
    if corpus and clips:
        shift = site.level_db - clips.level_db + _loss_db(clips, condition.get("bandlimit", {}))
        condition["gain"] = {"gain_db": round(shift, 1)}
        training["gain"] = {"gain_db": _decibels(min(shift, 0) - GAIN_ROOM_DB, max(shift, 0) + GAIN_ROOM_DB)}
        if site.clipped_stretches > max(OFTEN_CLIPPED, 2 * clips.clipped_stretches):
            overload, share = _overload_db(corpus, site.clipped_samples), site.clipped_stretches
            condition["clip"] = {"overload_db": round(overload, 1), "p": share}
            training["clip"] = {
                "overload_db": _decibels(overload / 2, min(1.5 * overload, 60)),
                "p": min(share, HIGHEST_P),
            }
    return Match(site, training, condition if corpus else {}, frozenset(each.stretch.path for each in measured.pauses))


def _band(site: Profile) -> tuple[Arguments, Arguments]:
    """Returns the condition's, at the best guess, and training's, over all that is possible. Either may be empty."""
    clips, bottom, tops = site.training, site.bottom, site.tops or (site.top,)
    narrow, wide = tops[0], tops[-1]
    uncut = (clips.top.hz if clips else site.sample_rate / 2) / TOP_TOLERANCE
    lowest = narrow.hz / TOP_TOLERANCE if narrow.is_sure else max(narrow.reach_hz, narrow.hz / HIDDEN_RATIO)
    exact: Arguments = {}
    roomy: Arguments = {}
    if narrow.order and narrow.hz < uncut:
        exact["high_hz"] = "|".join(f"{edge.hz:g}" for edge in tops) if site.tops else narrow.hz
    if exact or (not narrow.is_sure and lowest < uncut):
        roomy["high_hz"] = _hertz(lowest, wide.hz * TOP_TOLERANCE)
    is_raised = bottom.hz > max(LOWEST_CUT_HZ, BOTTOM_TOLERANCE * clips.bottom.hz if clips else 0)
    if is_raised and (not roomy or lowest > 1.5 * bottom.hz):
        exact["low_hz"], roomy["low_hz"] = bottom.hz, _hertz(bottom.hz / BOTTOM_TOLERANCE, bottom.hz * TOP_TOLERANCE)
    order = narrow.order if "high_hz" in exact else bottom.order if exact else USUAL_ORDER
    shared = {"low_hz": None, "high_hz": None, "order": min(order, STEEPEST), "before_noise": True}
    return exact and shared | exact, roomy and shared | roomy


def _noise_files(measured: MeasuredSite, place: str, holds_out: bool) -> tuple[list[str], list[str]]:
    """Returns training's and then any for the condition, with notes. Recipes name them, so they must not expire."""
    rate, name = measured.profile.sample_rate, re.sub(r"[^\w-]+", "_", Path(place).resolve().stem)[:40]
    folder = work_folder("sites") / f"{name}-{measured.key[:8]}"
    sides, notes = {"noise.wav": measured.pauses}, []
    if holds_out:
        training, held_out, in_words = divide(measured.pauses, rate)
        sides, notes = {"training-noise.wav": training, "held-out-noise.wav": held_out}, [in_words]
    for file, pauses in sides.items():
        if not (folder / file).is_file():
            write_noise(pauses, rate, folder / file)
    paths = [
        relative_path(folder / file) if folder.is_relative_to(Path.cwd()) else str(folder / file) for file in sides
    ]
    return paths, notes


def _loss_db(clips: Profile, band: Arguments) -> float:
    """Returns how much quieter the band limit makes the clips."""
    hertz, rate = np.array(clips.hertz), clips.sample_rate
    power = np.nan_to_num(10 ** (np.array(clips.signal_db, dtype=float) / 10)) * np.gradient(hertz)
    cut = np.zeros(len(hertz))
    if band.get("low_hz"):
        cut += attenuation_db(hertz, band["low_hz"], -band["order"], rate)
    if band.get("high_hz"):
        cut += attenuation_db(hertz, np.median(np.array(str(band["high_hz"]).split("|"), float)), band["order"], rate)
    return float(decibels(power.sum()) - decibels(power @ 10 ** (-cut / 10)))


def _overload_db(corpus: "Corpus", share: float) -> float:
    """Returns the overload at which a typical clip loses this share of its samples."""
    sizes = map(np.abs, sample_of_clips(corpus))
    ceilings = [np.quantile(each[each > 0], 1 - share) / each.max() for each in sizes if each.any()]
    return float(min(-2 * decibels(np.median(ceilings)), 60))


def _decibels(low: float, high: float) -> list[int]:
    return [max(round(low), -100), min(round(high), 120)]


def _hertz(low: float, high: float) -> list[int]:
    return [round(float(f"{each:.2g}")) for each in (low, high)]
