"""A padded batch of clips or features, with the labels that follow it through the transforms."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ablate.augment.core import shapes
from ablate.augment.core.compiler import uncompiled
from ablate.augment.core.parameters import brief, whole_number
from ablate.augment.core.shapes import Domain
from ablate.augment.core.tracks import MONO
from ablate.errors import InputError, InputTypeError, nearest

Draws = dict[str, np.ndarray]  # one transform's record: the first axis of each field is the example

PER_EXAMPLE = ("lengths", "labels", "transcripts", "events", "ids", "time_stretch_ratio")
HIGHEST_RATE = 10_000_000  # synthetic noise and rooms take memory by the second


@dataclass(frozen=True)
class Event:
    """A labelled stretch of a clip. Transforms move it along with the audio.

    Args:
        label: What is heard.
        onset, offset: When it starts and ends, in seconds.
        weight: How strongly it is present. Mixing lowers it.

    Example:
        >>> from ablate.augment import Event
        >>> Event("dog", 1.0, 3.0).within(0.0, 2.0)
        [Event(label='dog', onset=1.0, offset=2.0, weight=1.0)]
    """

    label: str
    onset: float
    offset: float
    weight: float = 1.0

    def __post_init__(self) -> None:
        if not self.onset <= self.offset:
            raise InputError(f"{self} ends before it starts: give the onset first, then the offset, in seconds")

    def within(self, start: float, stop: float) -> list["Event"]:
        """The part of the event between two times, or nothing if it lies outside them."""
        onset, offset = max(self.onset, start), min(self.offset, stop)
        is_instant = self.onset == self.offset
        if onset < offset or (is_instant and start <= self.onset < stop):
            return [Event(self.label, float(onset), float(offset), self.weight)]
        return []


@dataclass(frozen=True, eq=False, init=False)
class Batch:
    """Clips or features of different lengths, with their labels. Lengths and draws stay on the host.

    Args:
        data: Waveforms as (batch, samples) or features as (batch, frames, bins), padded at the end. Channels
            come before time, as in (batch, channels, samples).
        sample_rate: Samples or frames a second.
        lengths: Each example's samples or frames, without padding. By default there is no padding.
        labels: Floats as (batch, classes), which mixing blends.
        transcripts: A string for each example.
        events: A list of `Event` for each example.
        ids, epoch: An integer or a string for each example, and the epoch's number. With them, an example gets
            the same draws whichever batch or worker it lands in.
        time_stretch_ratio: Each example's new length divided by its old one. Transforms fill it in.
        draws: What each transform drew, by the transform's name. Transforms fill it in.
        targets: Clean audio of the shape of `data`, or several sources as (batch, sources, samples) or (batch,
            sources, channels, samples). They follow the transforms that move the sound, and escape those that
            corrupt it. They stay audio when `data` becomes features.
        view: With `ids`, each number gives other draws for the same examples and epoch.
        channel_axis: 1 if `data` has channels. Three axes are taken for channels from 2,000 steps a second up, and
            for features below that, so only slower signals and more than 64 channels need it.

    Example:
        >>> import torch
        >>> from ablate.augment import Batch, Speed
        >>> out = Speed(factor=2)(Batch(torch.zeros(2, 8000), sample_rate=8000, lengths=[8000, 4000]))
        >>> out.lengths.tolist(), out.draws["speed"]["factor"].tolist()
        ([4000, 2000], [2.0, 2.0])
    """

    data: Tensor
    sample_rate: float
    lengths: Tensor
    labels: Tensor | None
    transcripts: Sequence[str] | None
    events: Sequence[Sequence[Event]] | None
    ids: np.ndarray | None
    epoch: int | None
    time_stretch_ratio: Tensor
    draws: Mapping[str, Draws]
    targets: Tensor | None
    view: int
    channel_axis: int | None

    tracks = MONO  # in a transform's `apply`, which rows are the channels and targets of one example

    @uncompiled
    def __init__(
        self,
        data: Any,
        sample_rate: float,
        lengths: Any = None,
        labels: Any = None,
        transcripts: Sequence[str] | None = None,
        events: Sequence[Sequence[Event]] | None = None,
        ids: Any = None,
        epoch: int | None = None,
        time_stretch_ratio: Any = None,
        draws: Mapping[str, Draws] | None = None,
        *,
        targets: Any = None,
        view: int = 0,
        channel_axis: int | None = None,
    ) -> None:
        data = as_samples(data)
        _check_floats("data", data)
        _check_rate(sample_rate)
        self.__dict__.update(data=data, channel_axis=shapes.channel_axis_of(data.shape, sample_rate, channel_axis))
        if lengths is None and self.domain == "features":
            shapes.warn_if_time_is_last(data.shape)
        if isinstance(transcripts, str):
            raise InputTypeError("transcripts must hold a string for each example: put this one in a list")
        if ids is not None and epoch is None:
            raise InputError("ids need an epoch, or every epoch would repeat the same draws: pass epoch= as well")
        if view != 0 and ids is None:
            raise InputError("a view is repeatable only with ids and an epoch: pass them, or leave view out")
        ratio = np.ones(data.shape[0]) if time_stretch_ratio is None else time_stretch_ratio
        self.__dict__.update(
            sample_rate=sample_rate,
            lengths=_checked_lengths(lengths, len(data), self.width),
            labels=None if labels is None else _checked_labels(labels),
            transcripts=transcripts,
            events=None if events is None else _checked_events(events),
            ids=None if ids is None else _checked_ids(ids),
            epoch=None if epoch is None else int(epoch),
            time_stretch_ratio=as_tensor(ratio).cpu(),
            draws=draws or {},
            targets=None if targets is None else _checked_targets(targets, self),
            view=0 if view == 0 else whole_number("view", view),
        )
        for field in PER_EXAMPLE:
            values = self.__dict__[field]
            if values is not None and len(values) != len(self):
                raise InputError(f"{field} has {len(values)} entries for {len(self)} examples: give one per example")

    def __len__(self) -> int:
        return self.data.shape[0]

    def __getstate__(self) -> dict[str, Any]:
        return {field: value for field, value in self.__dict__.items() if field != "sizes"}  # it is only a view

    @property
    def domain(self) -> Domain:
        return "waveform" if self.data.ndim == self.time_axis + 1 else "features"

    @property
    def time_axis(self) -> int:
        return 2 if self.channel_axis else 1

    @property
    def width(self) -> int:
        """The samples or frames of each example, with its padding."""
        return self.data.shape[self.time_axis]

    @property
    def channels(self) -> int:
        return self.data.shape[1] if self.channel_axis else 1

    @functools.cached_property
    def sizes(self) -> np.ndarray:
        """`lengths` as a numpy array, for arithmetic on draws."""
        return self.lengths.numpy()

    def replace(self, **changes: Any) -> "Batch":
        """A copy with some fields changed. No value is converted or checked, so it costs next to nothing."""
        if not FIELDS.issuperset(changes):
            unknown = min(changes.keys() - FIELDS)
            raise InputTypeError(f"a Batch has no field {unknown!r}: {nearest(unknown, sorted(FIELDS))}")
        changed = object.__new__(Batch)
        changed.__dict__.update(self.__dict__, **changes)
        if "lengths" in changes:
            changed.__dict__.pop("sizes", None)
        if self.channel_axis and changed.data.ndim == 2:  # mixed down
            changed.__dict__["channel_axis"] = None
        return changed

    def to(self, device: torch.device | str) -> "Batch":
        def moved(values: Tensor | None) -> Tensor | None:
            if values is None:
                return None
            lacks_dtype = values.dtype == torch.float64 and torch.device(device).type == "mps"
            return (values.float() if lacks_dtype else values).to(device)

        return self.replace(data=moved(self.data), labels=moved(self.labels), targets=moved(self.targets))

    def pin_memory(self) -> "Batch":
        """Called by a DataLoader with `pin_memory=True`."""
        targets = None if self.targets is None else self.targets.pin_memory()
        return self.replace(data=self.data.pin_memory(), targets=targets)

    @uncompiled
    def select(self, rows: Sequence[int] | np.ndarray) -> "Batch":
        """A copy of some examples, padded to the longest of them."""
        rows = np.asarray(rows, dtype=np.int64)
        width = max(self.sizes[rows].tolist(), default=0)
        is_trimmed = self.targets is not None and self.domain == "waveform"
        return self.replace(
            data=take(self.data.narrow(self.time_axis, 0, width), rows),
            targets=take(self.targets[..., :width] if is_trimmed else self.targets, rows),  # type: ignore[index]
            draws={name: {key: values[rows] for key, values in drawn.items()} for name, drawn in self.draws.items()},
            **{field: take(self.__dict__[field], rows) for field in PER_EXAMPLE},
        )

    def unpadded(self, row: int) -> Tensor:
        """A view of one example's data, without its padding."""
        return self.data[row].narrow(self.time_axis - 1, 0, int(self.sizes[row]))

    def column(self, values: np.ndarray) -> Tensor:
        """One number per example as a tensor on the batch's device that broadcasts against `data`."""
        return beside(self.data, values.reshape(-1, *[1] * (self.data.ndim - 1)))

    def valid(self) -> Tensor:
        """True on valid steps and False on padding. It broadcasts against `data`."""
        device = self.data.device
        mask = torch.arange(self.width, device=device) < sent(self.lengths, device)[:, None]
        mask = mask[:, None] if self.channel_axis else mask
        return mask if self.domain == "waveform" else mask[..., None]

    def rms(self) -> Tensor:
        """Each waveform's root mean square over its channels and valid samples, as a column. Padding must be zero."""
        norms = torch.linalg.vector_norm(self.data, dim=(1, 2) if self.channel_axis else 1, keepdim=True)
        return self.tracks.level(norms) / self.column((np.maximum(self.sizes, 1) * self.channels) ** 0.5)

    def move_events(self, move: Callable[[int, float], float]) -> "Batch":
        """Send each event time through `move(row, seconds)`, then trim or drop what has left its clip."""
        if self.events is None:
            return self
        events = []
        for row, (old, size) in enumerate(zip(self.events, self.sizes, strict=True)):
            moved = [dataclasses.replace(e, onset=move(row, e.onset), offset=move(row, e.offset)) for e in old]
            events.append([part for event in moved for part in event.within(0.0, size / self.sample_rate)])
        return self.replace(events=events)

    def stretched(self, data: Tensor, lengths: np.ndarray) -> "Batch":
        """The batch after a change of pace: events and `time_stretch_ratio` follow the new lengths."""
        ratio = np.maximum(lengths, 1) / np.maximum(self.sizes, 1)
        return self.replace(
            data=data,
            lengths=torch.from_numpy(lengths.astype(np.int64)),
            time_stretch_ratio=torch.from_numpy(self.time_stretch_ratio.numpy() * ratio),
        ).move_events(lambda row, seconds: seconds * ratio[row])


FIELDS = frozenset(field.name for field in dataclasses.fields(Batch))
_NOTHING_ELSE = dict.fromkeys(FIELDS) | {"view": 0}


def unlabelled(data: Tensor, sample_rate: float, lengths: list[int] | None, channel_axis: int | None) -> Batch:
    """A Batch in a third of the time, for one that stays inside a call and whose shape has been checked."""
    _check_floats("data", data)
    _check_rate(sample_rate)
    shape = data.shape
    sizes = np.array(lengths or [shape[2 if channel_axis else 1]] * shape[0], dtype=np.int64)
    batch = object.__new__(Batch)
    batch.__dict__.update(
        _NOTHING_ELSE,
        data=data,
        sample_rate=sample_rate,
        lengths=torch.from_numpy(sizes),
        sizes=sizes,
        channel_axis=channel_axis,
        time_stretch_ratio=_ones(shape[0]),
        draws={},
    )
    return batch


@functools.lru_cache
def _ones(count: int) -> Tensor:
    return torch.from_numpy(np.ones(count))


def as_tensor(values: Any) -> Tensor:
    if isinstance(values, Tensor):
        return values
    array = np.asarray(values)
    flags, dtype = array.flags, array.dtype
    if dtype.kind not in "biufc" or dtype.char in "gG":
        raise InputTypeError(f"expected an array or a tensor of numbers of up to 64 bits, not {brief(values)}")
    is_shareable = flags.writeable and dtype.isnative and min(array.strides or (0,)) >= 0
    return torch.from_numpy(array if is_shareable else array.astype(dtype.newbyteorder("="), order="C"))


def as_samples(values: Any) -> Tensor:
    """As `as_tensor`, but plain lists of floats become float32, which models take."""
    if not isinstance(values, list):
        return as_tensor(values)
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError("the lists must have one length: `pad` evens out clips of several") from None
    return as_tensor(array.astype(np.float32) if array.dtype == np.float64 else array)


def host_array(data: Tensor) -> np.ndarray | None:
    """A numpy view where one is possible: its slices cost a tenth of a tensor's, which counts in a loop over rows."""
    return data.numpy() if data.is_cpu and not data.requires_grad and data.dtype != torch.bfloat16 else None


def beside(tensor: Tensor, values: np.ndarray) -> Tensor:
    """An array on the tensor's device. Floats also take the tensor's dtype."""
    return sent(torch.from_numpy(values), tensor.device, tensor.dtype if values.dtype.kind == "f" else None)


def sent(values: Tensor, device: torch.device, dtype: torch.dtype | None = None) -> Tensor:
    """Copy from the host, and wait except on CUDA: MPS would read a temporary after it has been freed."""
    return values.to(device, dtype, non_blocking=device.type == "cuda")


def take_rows(table: Tensor, rows: np.ndarray) -> Tensor:
    return table.index_select(0, beside(table, rows))


@uncompiled
def pad(clips: Sequence[Any], channel_axis: int | None = None) -> tuple[Tensor, list[int]]:
    """Pad clips with zeros to one length, and return them as the `data` and `lengths` of a Batch.

    Args:
        clips: Arrays, tensors or lists of floats whose first axis is time.
        channel_axis: Where each clip has its channels, or its sources: 0 for (channels, samples), and -1 for
            (samples, channels). They come out on axis 1.

    Example:
        >>> import torch
        >>> from ablate.augment import pad
        >>> data, lengths = pad([torch.ones(3), torch.ones(1)])
        >>> data.tolist(), lengths
        ([[1.0, 1.0, 1.0], [1.0, 0.0, 0.0]], [3, 1])
    """
    tensors = [as_samples(clip) for clip in clips]
    found, time = [tuple(tensor.shape) for tensor in tensors], 0
    if channel_axis is not None:
        if any(tensor.ndim < 2 or channel_axis not in (0, -1, tensor.ndim - 1, -tensor.ndim) for tensor in tensors):
            raise InputError(f"channel_axis must be 0 or -1, in clips such as (channels, samples), not {brief(found)}")
        tensors, time = [tensor.movedim(channel_axis, 0) for tensor in tensors], 1
    others = {(*tensor.shape[:time], *tensor.shape[time + 1 :]) if tensor.ndim else None for tensor in tensors}
    if len(others) != 1 or None in others:
        where = "their length" if time else "their first axis, which is time"
        advice = "" if time else ": for (channels, samples), pass channel_axis=0"
        raise InputError(f"expected clips that differ only in {where}, not shapes {brief(found)}{advice}")
    dtypes, lengths = {tensor.dtype for tensor in tensors}, [tensor.shape[time] for tensor in tensors]
    if len({dtype.is_floating_point for dtype in dtypes}) > 1:
        raise InputTypeError("some clips hold integers and others floats: divide 16-bit samples by 32768")
    if len(dtypes) > 1:  # or all would take the first one's
        widest = functools.reduce(torch.promote_types, dtypes)
        tensors = [tensor.to(widest) for tensor in tensors]
    if not time:
        return pad_sequence(tensors, batch_first=True), lengths
    rows = pad_sequence([channel for tensor in tensors for channel in tensor], batch_first=True)
    return rows.unflatten(0, (len(tensors), -1)), lengths


def take(values: Any, rows: np.ndarray) -> Any:
    if values is None:
        return None
    if isinstance(values, Tensor):
        array = host_array(values)
        return take_rows(values, rows) if array is None else torch.from_numpy(array[rows])
    return values[rows] if isinstance(values, np.ndarray) else [values[row] for row in rows]


def _check_floats(name: str, values: Tensor) -> None:
    if not values.dtype.is_floating_point:
        raise InputTypeError(
            f"{name} must be floating point, not {values.dtype}: convert it (divide 16-bit samples by 32768)"
        )


def _checked_targets(targets: Any, batch: Batch) -> Tensor:
    targets = as_samples(targets)
    _check_floats("targets", targets)
    if batch.domain == "waveform":
        shapes.check_targets(targets.shape, batch.data.shape)
    if targets.device != batch.data.device:
        raise InputError(f"the data is on {batch.data.device} and the targets on {targets.device}: move them together")
    return targets


def _check_rate(sample_rate: Any) -> None:
    try:
        is_usable = 0 < sample_rate <= HIGHEST_RATE
    except TypeError:
        raise InputTypeError(f"sample_rate must be a number, not {brief(sample_rate)}") from None
    if not is_usable:
        raise InputError(f"sample_rate must be positive and at most {HIGHEST_RATE:,}, not {sample_rate}")


def _checked_lengths(lengths: Any, count: int, width: int) -> Tensor:
    if lengths is None:
        return torch.from_numpy(np.full(count, width, dtype=np.int64))
    sizes = np.asarray(lengths.cpu() if isinstance(lengths, Tensor) else lengths)
    if sizes.ndim != 1 or (sizes.size and sizes.dtype.kind not in "iu"):
        raise InputTypeError("lengths must be whole numbers of steps, one per example (not seconds or fractions)")
    if sizes.min(initial=0) < 0 or sizes.max(initial=0) > width:
        raise InputError(f"lengths run from {sizes.min()} to {sizes.max()}, but the axis of time has {width} steps")
    return torch.from_numpy(sizes.astype(np.int64))


def _checked_ids(ids: Any) -> np.ndarray:
    checked = np.asarray(ids.cpu() if isinstance(ids, Tensor) else ids)
    if checked.ndim == 0:
        raise InputTypeError(f"ids must hold an integer or a string for each example, not be {brief(ids)}")
    return checked


def _checked_events(events: Any) -> Any:
    if not all(isinstance(own, Sequence) and all(isinstance(event, Event) for event in own) for own in events):
        raise InputTypeError('events must hold a list of Event for each example, as in [[Event("dog", 1.0, 2.0)], []]')
    return events


def _checked_labels(labels: Any) -> Tensor:
    labels = as_tensor(labels)
    if labels.ndim != 2:
        raise InputError(f"labels must be (batch, classes), not shape {tuple(labels.shape)}: one-hot encode them")
    return labels if labels.is_floating_point() else labels.float()
