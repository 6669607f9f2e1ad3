"""How to use a recipe and hear it, in the same words for a study and a tune."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from ablate.report.document import Block, Clip, Code, Note

ClipsOf = Callable[[str], Sequence[Clip]]  # from an arm's name to clips that it has changed


def mixes(configs: Iterable[object]) -> bool:
    """Whether one of these transforms combines clips. The class would know, but it needs torch."""
    return any(re.search("Mix|Concatenate", str(config)) for config in configs)


def code(path: str, sample_rate: int | None, *, mixing: bool) -> Code:
    call = f"features = recipe(clip, sample_rate={sample_rate})"
    if mixing:
        call = "augmented = recipe(batch)  # a Batch with labels, since clips are mixed"
    if sample_rate is None:  # a script's recipe, which has no front end
        call = "features = recipe.features(my_front_end(recipe.waveform(audio, sample_rate)))"
    load = f"recipe = Compose.load({json.dumps(path, ensure_ascii=False)})"
    return Code(f"from ablate.augment import Compose\n{load}\n{call}", "python")


def listen(clips_of: ClipsOf | None, arm: str | None, called: str) -> Iterator[Block]:
    if clips_of is None:
        return
    if clips := clips_of(arm) if arm else ():
        yield Note(
            f"Training clips before and after {called}. Masks work on features, so they cannot be heard.",
            "report.html holds audio from your data: mind that before you share it.",
        )
        yield from clips
    else:
        yield Note("There is nothing to hear, since there is no recipe that changes the audio.")
