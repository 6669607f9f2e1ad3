"""How to load the advised recipe, what it needs, and how it sounds."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ablate.analysis.arms import BASELINE
from ablate.profiles import Profile
from ablate.report.document import Block, Code, Note
from ablate.report.portable import without_folders
from ablate.report.study import Study
from ablate.report.wording import listing

HOLDS_AUDIO = "report.html holds audio from your data: mind that before you share it."


def usage(study: Study) -> Iterator[Block]:
    advised = study.decision.advised or BASELINE
    if advised == BASELINE or not (recipe := study.recipes.get(advised)):
        return
    rate = (recipe["tested_with"] or {}).get("sample_rate")
    call = f"features = recipe(clip, sample_rate={rate})"
    if any(re.search("Mix|Concatenate", step["_target_"]) for step in _steps(recipe)):  # its class would need torch
        call = "augmented = recipe(batch)  # a Batch with labels, since clips are mixed"
    if rate is None:  # a script's recipe, which has no front end
        call = "features = recipe.features(my_front_end(recipe.waveform(audio, sample_rate)))"
    yield from loading(recipe, study.recipe_path, study.site, call)


def loading(recipe: Mapping[str, Any], path: str, site: Profile | None, call: str) -> Iterator[Block]:
    steps, load = list(_steps(recipe)), f"recipe = Compose.load({json.dumps(path, ensure_ascii=False)})"
    yield Code(f"from ablate.augment import Compose\n{load}\n{call}", "python")
    of_site = without_folders(site.noise_file) if site else None
    if any(step.get("source") == of_site for step in steps if of_site):
        moved = json.dumps({"noise": "FILE"})
        yield Note(f"It needs the site's pauses, in {of_site}. Keep a copy, and load that with sources={moved}.")
    if readers := [_name(step) for step in steps if step.get("source") not in (None, of_site)]:
        sources = json.dumps(dict.fromkeys(readers, "FOLDER"))
        yield Note(
            f"It needs your recordings for {listing(readers)}. If they have moved, load it with sources={sources}."
        )
    if own := [step["_target_"] for step in steps if not step["_target_"].startswith("ablate.")]:
        yield Note(f"It needs your own {listing(own)}.")


def listen(study: Study) -> Iterator[Block]:
    if study.samples:
        yield Note(
            "Training clips before and after the recipe. Masks work on features, so they cannot be heard.",
            HOLDS_AUDIO,
        )
        yield from study.samples
    elif study.samples is not None:
        yield Note("There is nothing to hear, since there is no recipe that changes the audio.")


def _steps(config: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    for step in config.get("transforms", ()):
        yield step
        yield from _steps(step)


def _name(step: Mapping[str, Any]) -> str:
    return step.get("name") or step["_target_"].rpartition(".")[2].lower()
