"""A transcript for each clip."""

from collections.abc import Mapping, Sequence
from typing import Any

from ablate import augment
from ablate.data.clip import Clip, Fit
from ablate.data.columns import Columns
from ablate.data.kinds.kind import DemoPlan, Kind
from ablate.errors import InputError


class Transcript(Kind):
    field = "text"
    plural = "transcripts"
    kaldi_file = "text"
    demo = DemoPlan(clips=(120, 80), speakers=(4, 12), words=(2, 4))

    def read(self, columns: Columns) -> Sequence[str]:
        return [text or "" for text in columns.texts(self)]  # an empty one is of a clip without speech

    def check_fit(self, fit: Fit) -> None:
        if fit.seconds and fit.mode == "repeat":
            raise InputError("data.fit=repeat would make clips say more than their transcripts; use pad")

    def fit_problem(self, fit: Fit, seconds: float) -> str:
        if fit.seconds and seconds > fit.seconds:
            return f"cutting its {seconds:.2f} s to data.duration would lose words of its transcript"
        return ""

    def targets(self, clips: Sequence[Clip], classes: Mapping[str, int]) -> dict[str, Any]:
        return {"transcripts": [clip.text or "" for clip in clips]}

    def caption(self, batch: "augment.Batch", row: int, classes: Sequence[str]) -> str:
        return (batch.transcripts[row] or "no speech") if batch.transcripts else ""


TEXT = Transcript("text")
