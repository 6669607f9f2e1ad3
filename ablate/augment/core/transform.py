"""The base class: it owns the gate, random numbers, padding and the record, so a transform only draws and applies."""

import functools
from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self, TypedDict

import numpy as np
import torch
from torch import Tensor, nn

from ablate.augment.core import arrays, assignment, config, folding, shapes, strength, witness, words
from ablate.augment.core.batch import Batch, Draws
from ablate.augment.core.compiler import uncompiled
from ablate.augment.core.parameters import brief, number, whole_number
from ablate.augment.core.randomness import Random, Streams
from ablate.augment.core.rows import fit_width, put_rows, with_zero_padding
from ablate.augment.core.shapes import LAYOUTS, Domain
from ablate.documents import check_size
from ablate.errors import InputError, InputTypeError


class Stage(IntEnum):
    """A transform's place in the default order: lower stages come first.

    Example:
        >>> from ablate.augment import Noise, Stage
        >>> Stage.REVERB < Noise.stage < Stage.GAIN
        True
    """

    CONCATENATE = 5
    SPEED = 10
    PITCH = 20
    SHIFT = 30
    REVERB = 40
    NOISE = 50
    BURSTS = 55
    MICROPHONE = 56
    BAND = 57
    CHANNELS = 58
    GAIN = 60
    CLIP = 62
    CODEC = 64
    PACKET_LOSS = 66
    MIX = 70
    NORMALIZE = 80
    LOG_MEL = 90
    STANDARDIZE = 100
    WARP = 110
    FREQ_WARP = 112
    FILTER = 114
    MIX_STYLE = 116
    FREQ_MASK = 120
    TIME_MASK = 130


class Common(TypedDict, total=False):
    """The keyword arguments that every transform takes."""

    p: float
    seed: int | None
    name: str | None
    time_axis: int | None


class CallOptions(NamedTuple):
    """The arguments of `Transform.forward`, besides its input."""

    sample_rate: float | None
    train: bool
    inplace: bool
    time_axis: int | None
    channel_axis: arrays.ChannelAxis


class Invocation(NamedTuple):
    """What one call hands down through containers to each transform."""

    train: bool
    borrowed: Tensor  # the caller's data, which must not be written to
    recorded: Mapping[str, Mapping[str, Any]] | None = None  # draws to replay
    seed: int | None = None
    gate: np.ndarray | None = None  # the examples that the containers let through
    returns_draws: bool = True  # a bare array comes back without them

    def may_overwrite(self, data: Tensor) -> bool:
        if data.requires_grad:
            return False
        return data.untyped_storage().data_ptr() != self.borrowed.untyped_storage().data_ptr()


def _also_module_apply(apply: Callable[..., Batch]) -> Callable[..., Batch]:
    """`model.apply(init_weights)` calls `apply(function)` on every child, transforms included."""

    @functools.wraps(apply)
    def either(self: Any, batch: Any, *args: Any, **kwargs: Any) -> Any:
        return nn.Module.apply(self, batch) if callable(batch) else apply(self, batch, *args, **kwargs)

    return either


# Hidden from type checkers, which would hold every subclass's `apply` to the signature of nn.Module's.
_Module: Any = nn.Module


class Transform(_Module):
    """A random change to audio or features, and the base class of every transform.

    A subclass keeps each argument of its `__init__` in an attribute of the same name, and writes `draw` and `apply`.
    It may add `scaled_arguments` and `effect_in_words`, which `at_strength` and `in_words` use. `draw` is given whole
    examples. `apply` is always given mono: each channel is a row, with its example's draws, and so is each target if
    `moves_targets` is true.

    Args:
        p: The probability that an example is changed.
        seed: Makes the draws repeatable.
        name: Its key in `Batch.draws`. By default, the name of the class in lower case.
        time_axis: The axis of the frames in bare features, given or returned: -1 for (batch, bins, frames). By
            default they come before the bins, as they always do in a Batch.

    Example:
        >>> import torch
        >>> from ablate.augment import Transform
        >>> class Invert(Transform):
        ...     def apply(self, batch, draws):
        ...         return batch.replace(data=-batch.data)
        >>> Invert()(torch.ones(3), sample_rate=16000)
        tensor([-1., -1., -1.])
    """

    domain: Domain = "waveform"
    stage: int = Stage.GAIN
    preprocessing: ClassVar[bool] = False  # draws nothing, and stays on in evaluation
    mixes: ClassVar[bool] = False  # `apply` gets every row, and reads draws["applied"] itself
    moves_targets: bool | None = None  # True if it moves the sound, and False if it corrupts only the input
    needs_full_scale: bool = False  # its result depends on the audio lying between -1 and 1
    _is_built = False
    _has_run = False
    _has_had_batches = False  # of mono clips, so that two rows are an epoch's last batch and no stereo clip
    # A method of (clip, sample_rate, RandomForOne) that gives what `draw` and `apply` give for one bare float32 clip.
    # It is for transforms so cheap that building a Batch would take most of their time.
    _shortcut: Callable[..., np.ndarray] | None = None

    def __init__(
        self, *, p: float = 1.0, seed: int | None = None, name: str | None = None, time_axis: int | None = None
    ) -> None:
        super().__init__()
        self.p = self._checked_p(p)
        self.time_axis = None if time_axis is None else whole_number("time_axis", time_axis, -2, 2)
        self.seed = None if seed is None else whole_number("seed", seed)
        if not isinstance(name, str | None):
            raise InputError(f"name must be text, not {brief(name)}")
        self.name = name or type(self).__name__.lower()
        self._streams = Streams()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        config.DEFINED[cls] = None
        if "apply" in vars(cls):
            cls.apply = _also_module_apply(cls.apply)  # type: ignore[method-assign]
        if vars(cls).keys() & {"draw", "apply"} and "_shortcut" not in vars(cls):
            cls._shortcut = None
        if "__init__" in vars(cls) and assignment.is_ours(cls):
            cls.__init__ = assignment.marking_as_built(cls.__init__)  # type: ignore[method-assign]
        if cls.domain == "features" and cls.stage <= Stage.LOG_MEL:
            cls.stage = Stage.TIME_MASK

    def __setattr__(self, name: str, value: Any) -> None:
        if not self._is_built or name not in assignment.our_arguments(assignment.our_class(self)):
            super().__setattr__(name, value)
        elif name == "p":  # a schedule sets it often, and nothing is derived from it
            super().__setattr__(name, self._checked_p(value))
        else:
            assignment.rebuild(self, {name: value})

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        super()._save_to_state_dict(destination, prefix, keep_vars)
        # Not under a key, so that the weights also load into a model with other transforms, or none.
        getattr(destination, "_metadata", {}).get(prefix[:-1], {})["draws"] = self._streams.position()

    def _load_from_state_dict(self, state: Any, prefix: str, metadata: dict[str, Any], *args: Any) -> None:
        super()._load_from_state_dict(state, prefix, metadata, *args)
        self._streams.resume(metadata.get("draws"))

    def draw(self, batch: Batch, random: Random) -> Draws:
        """Plain data for every example. A False in an `applied` field leaves that example alone."""
        return {}

    @_also_module_apply
    def apply(self, batch: Batch, draws: Draws) -> Batch:
        """A pure function of the examples that passed the gate, zero-padded, and their draws."""
        raise NotImplementedError(f"{type(self).__name__} must define apply(batch, draws)")

    def source_files(self) -> list[Path]:
        """The files that this transform draws from, in drawing order."""
        return []

    def leaves(self) -> list["Transform"]:
        """The transforms that do the work: this one, or those inside a container."""
        return [self]

    def forward(
        self,
        x: Any,
        sample_rate: float | None = None,
        *,
        train: bool = True,
        inplace: bool = False,
        time_axis: int | None = None,
        channel_axis: arrays.ChannelAxis = "auto",
    ) -> Any:
        """Transform a Batch, an array, a tensor, a list of floats or a list of clips, and return the same kind.

        With `inplace`, a result of the input's shape is also written into the input. `time_axis` replaces the
        transform's own for this call. `channel_axis` says where bare input has its channels: 0 for (channels,
        samples), -1 for (samples, channels), and None for nowhere. Three axes are (batch, channels, samples).
        """
        is_training = train and self.training
        if torch.compiler.is_compiling():
            if not is_training and not any(leaf.preprocessing for leaf in self.leaves()):
                return x  # so that a model in evaluation stays one graph, and can be exported
            return self._run_on_input(x, CallOptions(sample_rate, train, inplace, time_axis, channel_axis))
        is_usual = is_training and self._has_run and not inplace and time_axis is None and not witness.FOLDER
        if self._shortcut and is_usual and channel_axis == "auto" and arrays.is_plain_clip(x, sample_rate):
            random = self._streams.open_for_clip(x, self.seed, self.name)
            return self._shortcut(x, sample_rate, random) if random._passes(self.p) else x
        return self._run_on_input(x, CallOptions(sample_rate, train, inplace, time_axis, channel_axis))

    @uncompiled
    def replay(self, batch: Batch, draws: Mapping[str, Mapping[str, Any]]) -> Batch:
        """The output that was recorded as `draws` for this batch, again."""
        return self._start(batch, Invocation(True, batch.data, recorded=draws))

    def to_config(self) -> dict[str, Any]:
        """Plain data from which `from_config` builds an equal transform."""
        return config.describe(self)

    def at_strength(self, factor: float) -> Self:
        """A new transform that is `factor` times as strong, in its `p` and in what `scaled_arguments` gives."""
        factor = number("the strength", factor, 0.01, 100)
        changes = {} if factor == 1 or self.preprocessing else {"p": strength.times(self.p, factor, 0, 1)}
        return config.rebuilt(self, changes | (self.scaled_arguments(factor) if factor != 1 else {}))

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        """The arguments that make the effect on one clip `factor` times as strong. By default, none."""
        return {}

    def resized_arguments(self, bins: float, frames: float) -> dict[str, Any]:
        """The arguments that keep the effect on features with so many times the bins and frames. By default, none."""
        return {}

    def in_words(self) -> str:
        """What it does, as in "white noise at 5 to 20 dB SNR, on 60% of clips"."""
        return f"{self.effect_in_words()}, on {words.share_of_clips(self.p)}"

    def effect_in_words(self) -> str:
        """What it does to one clip. By default, its name and its arguments."""
        return self.name + words.settings(config.arguments(self))

    def __repr__(self) -> str:
        arguments = ", ".join(f"{key}={value!r}" for key, value in config.arguments(self).items())
        return f"{type(self).__name__}({arguments})"

    def _default_rate(self) -> float | None:
        return 100 if self.domain == "features" else None

    def _checked_p(self, p: Any) -> float:
        checked = number("p", p, 0, 1)
        if self.preprocessing and checked != 1:
            raise InputError(f"{type(self).__name__} is preprocessing, which every example gets: p must be 1")
        return checked

    @uncompiled
    def _run_on_input(self, x: Any, options: CallOptions) -> Any:
        sample_rate, train, inplace, time_axis, channel_axis = options
        if isinstance(x, Batch):
            if sample_rate not in (None, x.sample_rate):
                raise InputError(f"sample_rate={sample_rate} contradicts the Batch's {x.sample_rate}: leave it out")
            if time_axis not in (None, x.time_axis, -2):
                raise InputError("time_axis is for bare features: a Batch always has time before the bins")
            if channel_axis not in ("auto", x.channel_axis):
                raise InputError("channel_axis is for bare arrays: a Batch with channels is (batch, channels, samples)")
            if inplace and x.targets is not None:  # they may be the very tensor that is overwritten
                x = x.replace(targets=x.targets.clone())
            out = self._start(x, Invocation(train, x.data))
            return out.replace(data=arrays.like(x.data, out.data, inplace))
        taker, time_axis = type(self).__name__, self.time_axis if time_axis is None else time_axis
        rate = self._default_rate() if sample_rate is None else sample_rate
        layout = arrays.layout_of(x, self.domain, time_axis, channel_axis, taker)
        batch = arrays.to_batch(x, 1 if rate is None else rate, self.domain, layout)
        if layout.is_one_clip and any(leaf.mixes for leaf in self.leaves()):
            raise InputError("mixing needs several clips, and got one: mix whole batches, in a collate function")
        if rate is None:
            raise InputError(f"{taker} needs the audio's rate: call it with sample_rate=, or on a Batch")
        if channel_axis == "auto" and not (layout.is_list or layout.is_one_clip or self._has_had_batches):
            self._has_had_batches = len(batch) > 2
            if train and self.training and not all(leaf.preprocessing for leaf in self.leaves()):
                shapes.refuse_two_long_rows(batch.data.shape)
        out = self._start(batch, Invocation(train, batch.data, returns_draws=False))
        return arrays.from_batch(out, x, layout, inplace)

    def _start(self, batch: Batch, call: Invocation) -> Batch:
        """Run in full precision on zero padding, and give back the caller's own padding unless the lengths changed."""
        data = batch.data
        device = "cpu" if data.is_cpu else data.device.type
        if (device == "cpu" or torch.amp.is_autocast_available(device)) and torch.is_autocast_enabled(device):
            with torch.autocast(device, enabled=False):  # half precision is too coarse for filters and sums
                return self._start(batch, call)
        if data.dtype.itemsize < 4:
            out = self._start(widened := batch.replace(data=data.float()), call)
            return batch if out is widened else out.replace(data=out.data.to(data.dtype))
        cleared = with_zero_padding(batch)
        out = self._run(cleared, call)
        if out is cleared:
            return batch
        if cleared is not batch and out.data.shape == data.shape and torch.equal(out.lengths, batch.lengths):
            return out.replace(data=torch.where(batch.valid(), out.data, data))
        return out

    def _run(self, batch: Batch, call: Invocation) -> Batch:
        if batch.domain != self.domain:
            found = f"{batch.domain} of {tuple(batch.data.shape)}"
            advice = ". If that is audio, give the Batch channel_axis=1" if batch.domain == "features" else ""
            raise InputError(f"{type(self).__name__} expects {LAYOUTS[self.domain]}, not {found}{advice}")
        if not self._has_run:
            self._has_run = True
            if self.needs_full_scale:  # a wrong scale is wrong in every batch, so one look is enough
                arrays.warn_if_past_full_scale(batch, type(self).__name__)
        if self.preprocessing:
            out = self._on_mono(self._apply_to, batch, {}, call)
            return out.replace(data=out.data.to(batch.data.dtype))
        if call.recorded is None and not (call.train and self.training):
            return batch
        if witness.FOLDER:
            witness.ran(self.name)
        name = config.unused_name(self.name, batch.draws)
        draws = self._drawn(batch, name, call) if call.recorded is None else _recorded(call.recorded, name, len(batch))
        return self._apply_drawn(batch.replace(draws={**batch.draws, name: draws}), draws, call)

    def _drawn(self, batch: Batch, name: str, call: Invocation) -> Draws:
        random = self._streams.open(batch, self.seed if call.seed is None else call.seed, name)
        gate = batch.sizes.astype(bool)  # an empty clip is left alone
        if (passes := random._passes(self.p)) is not True:
            gate &= passes
        if call.gate is not None:
            gate &= call.gate
        if not (call.returns_draws or np.count_nonzero(gate)) and self.leaves() == [self]:
            return {"applied": gate}
        drawn = self.draw(batch, random)
        return _blanked(drawn, gate & drawn["applied"] if "applied" in drawn else gate)

    def _apply_drawn(self, batch: Batch, draws: Draws, call: Invocation) -> Batch:
        return self._on_mono(self._apply_gated, batch, draws, call)

    def _on_mono(self, apply: Callable[..., Batch], batch: Batch, draws: Draws, call: Invocation) -> Batch:
        """Call `apply` with channels, and the targets that this transform moves, as further rows."""
        if batch.targets is None and not batch.channel_axis:
            return apply(batch, draws, call)
        name, has_targets = type(self).__name__, batch.targets is not None
        if has_targets and self.domain == "waveform" and self.moves_targets is None:
            raise InputError(
                f"{name} must say what becomes of targets: set its moves_targets to True if it moves the sound, "
                "or to False if it corrupts only the input"
            )
        if has_targets and self.domain == "features" and self.moves_targets:
            raise InputError(f"{name} moves frames in time, and the targets' audio cannot follow: leave the warp out")
        if self.mixes and "partner" not in draws:
            raise InputError(f'to mix channels or targets, {name} must draw the row that it mixes in as "partner"')
        out = folding.on_rows(functools.partial(apply, call=call), batch, draws, with_targets=bool(self.moves_targets))
        if has_targets and not self.moves_targets and out.domain == batch.domain and (out.sizes != batch.sizes).any():
            raise InputError(f"{self.name} changes the length of clips, but not of their targets: leave it out")
        return out

    def _apply_gated(self, batch: Batch, draws: Draws, call: Invocation) -> Batch:
        count = np.count_nonzero(applied := draws["applied"])
        if count == 0:
            return batch
        if count < len(applied) and not self.mixes:
            rows = applied.nonzero()[0]
            part = self._apply_to(batch.replace(draws={}).select(rows), {key: draws[key][rows] for key in draws}, call)
            return put_rows(batch, rows, part, overwrite=call.may_overwrite(batch.data))
        out = self._apply_to(batch, draws, call)
        same_lengths = out.lengths is batch.lengths or torch.equal(out.lengths, batch.lengths)
        data = fit_width(out.data, batch.data.shape[1] if same_lengths else max(out.sizes.tolist()))
        if data.dtype != batch.data.dtype:
            data = data.to(batch.data.dtype)
        if data is out.data and out.draws is batch.draws and out.ids is batch.ids and out.epoch is batch.epoch:
            return out
        return out.replace(data=data, ids=batch.ids, epoch=batch.epoch, draws=batch.draws)

    def _apply_to(self, batch: Batch, draws: Draws, call: Invocation) -> Batch:
        data = batch.data
        if data.dtype != torch.float32 and self.domain == "waveform" and not self.mixes:
            data = data.float()
        data = data.contiguous()
        out = self.apply(batch if data is batch.data else batch.replace(data=data), draws)
        if not isinstance(out, Batch):
            raise InputTypeError(f"{type(self).__name__}.apply must return a Batch, such as batch.replace(data=...)")
        if out.data is not data and not type(self).__module__.startswith("ablate."):
            out = out.replace(data=out.data.clone())  # its maker may keep it, and later transforms write into theirs
        is_padded = min(out.sizes.tolist(), default=0) < out.data.shape[1]
        return with_zero_padding(out, overwrite=call.may_overwrite(out.data)) if is_padded else out


def in_default_order(transforms: Iterable[Transform]) -> list[Transform]:
    """Sort transforms by their `Stage`, as a study does. Those of one stage keep their order.

    It is the order in which audio meets them: the source (speed, pitch, shift), the room and its noise, the microphone,
    gain and overload, the line (codec, lost packets), then mixing, normalising, log-mel, warps, filters and masks.

    Args:
        transforms: The transforms, in any order.

    Example:
        >>> from ablate.augment import Noise, Reverb, Speed, in_default_order
        >>> [each.name for each in in_default_order([Noise(), Speed(), Reverb()])]
        ['speed', 'reverb', 'noise']
    """
    return sorted((each for each in transforms if not config.is_switched_off(each)), key=lambda each: each.stage)


def from_config(mapping: Mapping[str, Any]) -> Transform:
    """Build a transform from plain data. It is the inverse of `Transform.to_config`.

    Args:
        mapping: The arguments, and under `_target_` the module and name of a subclass of Transform. A class that
            cannot be imported by that name is looked for among those defined in this process, newest first.

    Example:
        >>> from ablate.augment import from_config
        >>> from_config({"_target_": "ablate.augment.Gain", "gain_db": [-6, 6], "p": 0.5})
        Gain(gain_db=(-6, 6), p=0.5)
    """
    check_size(mapping, "a transform's config")
    return config.build(mapping, Transform)


def _blanked(drawn: Draws, applied: np.ndarray) -> Draws:
    """The record shows nothing that was not applied: such entries are NaN, 0 or empty."""
    draws = {"applied": applied}
    everywhere = np.count_nonzero(applied) == len(applied)
    for key, values in drawn.items():
        if key != "applied":
            draws[key] = values = np.asarray(values) if everywhere else np.array(values)
            if values.shape[:1] != applied.shape:
                raise InputError(f"the draw {key!r} must have one entry per example, not shape {values.shape}")
            if not everywhere:
                values[~applied] = {"f": np.nan, "U": "", "O": ""}.get(values.dtype.kind, 0)
    return draws


def _recorded(recorded: Mapping[str, Mapping[str, Any]], name: str, count: int) -> Draws:
    if name not in recorded:
        raise InputError(
            f"the draws hold no {name!r}, only {list(recorded)}: replay with the transforms that drew them"
        )
    draws = {key: np.array(values) for key, values in recorded[name].items()}
    if len(draws["applied"]) != count:
        raise InputError(f"the draws of {name!r} are for {len(draws['applied'])} examples, but the batch has {count}")
    return draws
