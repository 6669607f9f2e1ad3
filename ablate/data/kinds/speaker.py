"""Who speaks. Held-out speakers are new, so only training has classes."""

from collections.abc import Sequence

from ablate.data.checks import some
from ablate.data.clip import Clip
from ablate.data.columns import Columns
from ablate.data.kinds.classes import OneClass
from ablate.data.kinds.kind import DemoPlan, refuse_events
from ablate.errors import InputError


class SpeakerLabel(OneClass):
    field = "speaker"
    subfolder_for_each = "speaker"
    kaldi_file = "utt2spk"
    demo = DemoPlan(clips=(400, 160), speakers=(40, 16), words=(2, 2), variety=1.0)
    shares_classes = False
    groups_per_split = 2  # telling speakers apart takes two

    def check_columns(self, columns: Columns) -> None:
        refuse_events(columns)
        columns.require(self, "label")

    def read(self, columns: Columns) -> Sequence[str | None]:
        return columns.names(self if self in columns else "label")  # as NeMo writes its speaker manifests

    def strata(self, clip: Clip) -> list[str]:
        return [""]

    def group(self, clip: Clip) -> str | None:
        return clip.speaker

    def check_classes(self, split: str, present: set[str], in_training: set[str]) -> None:
        if len(present) < 2:
            raise InputError(f"The {split} split has one speaker ({some(present)}); each split needs two or more")


SPEAKER = SpeakerLabel("speaker")
