"""The place of a front end that is not ours."""

from typing import Any

from ablate.augment.core.batch import Batch, Draws
from ablate.augment.core.transform import Transform
from ablate.augment.features.preprocessing import LogMel
from ablate.errors import InputError


class OwnFrontEnd(LogMel):
    """Parts a recipe's `waveform` from its `features`, for a training script that computes its own features."""

    sample_rate: Any = None

    def __init__(self) -> None:
        Transform.__init__(self)

    def settings(self) -> dict[str, float]:
        return {}

    def to_config(self) -> dict[str, Any]:
        return super().to_config() | {"_target_": f"{__name__}.{type(self).__name__}"}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        raise InputError(
            "this recipe also works on features, and has no front end of its own: "
            "call recipe.waveform(audio, sample_rate) before yours, and recipe.features(features) after it"
        )
