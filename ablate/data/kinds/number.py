"""A number for each clip: a rating, an age."""

import math
import re
from collections.abc import Mapping, Sequence

from ablate.data.audio.synthesis import Voice
from ablate.data.columns import Columns
from ablate.data.kinds.kind import DemoPlan, Kind, refuse_events
from ablate.errors import InputError

NUMBER_COLUMNS = ("number", "value", "rating", "score", "mos", "age")


class Number(Kind):
    """It lies in the column `number`, or one of the usual names for that, or else where a class would."""

    plural = "numbers"
    demo = DemoPlan(clips=(320, 160), speakers=(40, 16), words=(1, 1), variety=1.0)

    def demo_value(self, text: str, voice: Voice) -> float:
        return round(float(voice.pitch_hz), 1)

    @property
    def usual_columns(self) -> Mapping[str, Sequence[str]]:
        return {str(self): [*NUMBER_COLUMNS, "target"]}

    def check_columns(self, columns: Columns) -> None:
        refuse_events(columns)
        columns.require(self, "label")
        rivals = [name for name in self.usual_columns[self] if name in columns.table.columns]
        if self in columns and "label" in columns and all(map(is_number, filter(None, columns.names("label")))):
            rivals = list(dict.fromkeys([*rivals, columns.found["label"]]))
        if len(rivals) > 1 and not columns.named & {self, "label"}:
            raise InputError(
                f"{columns.table.path} has the columns {' and '.join(rivals)}; "
                f"say which to learn, as in {columns.key}.{self}={rivals[0]}"
            )

    def read(self, columns: Columns) -> Sequence[float | None]:
        in_label = self not in columns or columns.named & {self, "label"} == {"label"}
        numbers = columns.numbers("label" if in_label else self)
        return [number if number is not None and math.isfinite(number) else None for number in numbers]


NUMBER = Number("number")


def is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+\N{MINUS SIGN}]?(\d+|\d*[.,]\d+)([eE][-+]?\d+)?", text))
