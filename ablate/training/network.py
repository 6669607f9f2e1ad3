"""An encoder, ours or the user's, joined to a task's head."""

import inspect
import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from ablate.augment import Batch, Compose, FilterAugment, FreqWarp, LogMel, Transform
from ablate.errors import InputError, InputTypeError
from ablate.models import Conv2dEncoder, ConvEncoder
from ablate.models.families import Family
from ablate.models.front_ends import FrontEnd
from ablate.models.image import ImageModel
from ablate.models.pretrained import Step
from ablate.tasks import Task
from ablate.tasks.heads.ctc import CtcHead
from ablate.tasks.task import active
from ablate.training.features import side_by_side
from ablate.training.settings import Settings
from ablate.training.state import seeded

PAD_WITH_ZEROS = ConvEncoder, Conv2dEncoder
PROBE_FRAMES = (384, 192)  # both are multiples of every usual stride
LONGEST_FRAME_MS = {"characters": 50, "words": 200}  # CTC needs a frame for each, even in fast speech
CONTRACT = "an encoder maps (features (batch, frames, bins), lengths) to (frames (batch, frames, channels), lengths)"


class Network(nn.Module):
    """Calling it runs the encoder and the feature augmentations: before it, after it, or where it splits itself."""

    def __init__(self, task: Task, encoder: Callable[..., nn.Module], bins: int, settings: Settings) -> None:
        super().__init__()
        self.encoder = _build(encoder, bins)
        width, self.stride = _measure(self.encoder, bins)
        self.head = task.head(width, settings.balance)
        self.device = settings.torch_device()
        whole: Step = self.encoder.__call__
        halves = getattr(self.encoder, "split_at_masks", lambda: None)() or (None, whole)
        self.before_masks: Step | None
        self.after_masks: Step | None
        self.before_masks, self.after_masks = (whole, None) if settings.masks_on == "encoder" else halves
        self.to(self.device)

    def check(self, transforms: Compose) -> None:
        """Refuse what would train without an error, and give a verdict on something else."""
        family = next((module for module in self.encoder.modules() if isinstance(module, Family)), None)
        if family and family.brings_features and not any(isinstance(step, FrontEnd) for step in transforms.leaves()):
            raise InputError("PretrainedEncoder cannot read our LogMel: use model=pretrained, which brings its own")
        if isinstance(family, ImageModel) and isinstance(self.head, CtcHead):
            hop_ms = next(step.hop_ms for step in transforms.leaves() if isinstance(step, LogMel))
            _check_frames_for_ctc(family, hop_ms, "words" if self.head.separator else "characters")
        for step in active([transforms]) if self.before_masks else ():
            if isinstance(step, FilterAugment | FreqWarp):
                raise InputError(
                    f"{step.name} acts on mel bins, but here feature transforms get the encoder's channels: "
                    "use equalizer or pitch, which act on the audio"
                )

    def forward(self, features: Batch, masks: Transform, train: bool) -> Batch:
        """The head's input."""
        augmented = self.augment(features, masks, train)
        return self._through(self.after_masks, augmented, features.sample_rate / self.stride)

    def augment(self, features: Batch, masks: Transform, train: bool = True) -> Batch:
        """The features or the hidden frames, whichever `masks` act on, once they have."""
        unmasked = self._through(self.before_masks, features.to(self.device), features.sample_rate / self.stride)
        return masks(unmasked, train=train)

    def _through(self, layers: Step | None, batch: Batch, frame_rate: float) -> Batch:
        if layers is None:
            return batch
        batch = side_by_side(batch)
        frames, lengths = layers(batch.data, batch.lengths.to(self.device))
        lengths = lengths.cpu().long().clamp(1, frames.shape[1])
        encoded = batch.replace(data=frames, lengths=lengths, sample_rate=frame_rate)
        if type(self.encoder) in PAD_WITH_ZEROS:
            return encoded
        return encoded.replace(data=torch.where(encoded.valid(), frames, 0))


def masks_of(transforms: Compose) -> Compose:
    """The feature transforms, without their check of bins and hop, which an encoder's output would not pass."""
    return Compose(transforms.features.transforms, transforms.seed)


def check_encoder(encoder: Callable[..., nn.Module], bins: int) -> None:
    """Raise a one-line error for an encoder that cannot be built, or does not fit between features and a head.

    Args:
        encoder: a class or function that builds the encoder. An argument named `bins` is filled in.
        bins: of the features.
    """
    with seeded(0):
        _measure(_build(encoder, bins), bins)


def signature_of(key: str, target: Callable[..., object]) -> inspect.Signature:
    """The arguments that are left to give to the `_target_` under this config key."""
    if not callable(target):
        raise InputTypeError(f"{key}._target_ must be a class or a function, not {target!r:.60}")
    try:
        return inspect.signature(target)
    except ValueError as error:  # as for a partial that has an argument too many
        raise InputError(
            f"{key}._target_ does not take the arguments under {key} ({error.__cause__ or error})"
        ) from None


def _check_frames_for_ctc(model: ImageModel, hop_ms: float, tokens: str) -> None:
    if (frame_ms := model.stride * hop_ms) > LONGEST_FRAME_MS[tokens]:
        enough = math.ceil(model.reduction * hop_ms / LONGEST_FRAME_MS[tokens])
        raise InputError(
            f"this image model gives a frame every {frame_ms:g} ms, too few to spell out {tokens}: "
            f"widen its picture with model.zoom=[{model.bin_pixels},{enough}], or choose a speech model"
        )


def _build(encoder: Callable[..., nn.Module], bins: int) -> nn.Module:
    name = getattr(getattr(encoder, "func", encoder), "__name__", "the encoder")
    takes_bins = "bins" in signature_of("model", encoder).parameters
    try:
        module = encoder(bins=bins) if takes_bins else encoder()
    except TypeError as error:
        raise InputTypeError(f"cannot build {name} ({error}): give each argument as model.<argument>=...") from error
    if not isinstance(module, nn.Module):
        raise InputTypeError(f"{name} gave a {type(module).__name__}: model._target_ must build a torch.nn.Module")
    return module


def _measure(encoder: nn.Module, bins: int) -> tuple[int, float]:
    """The channels of the encoder's output, and how many input frames go into each of its frames."""
    name, (longer, shorter) = type(encoder).__name__, PROBE_FRAMES
    try:
        with torch.no_grad():
            output = encoder.eval()(torch.zeros(2, longer, bins), torch.tensor(PROBE_FRAMES))
    except (RuntimeError, TypeError, ValueError, IndexError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{name} failed on features of shape (2, {longer}, {bins}) ({cause}): {CONTRACT}") from error
    if not (isinstance(output, tuple | list) and len(output) == 2 and all(isinstance(t, Tensor) for t in output)):
        raise InputTypeError(f"{name} returned a {type(output).__name__}, not two tensors: {CONTRACT}")
    frames, lengths = output
    if frames.ndim != 3 or len(frames) != 2 or lengths.shape != (2,) or abs(frames.shape[1] - lengths[0]) > 1:
        raise InputError(
            f"{name} returned frames of shape {tuple(frames.shape)} with lengths {lengths.tolist()}: {CONTRACT}"
        )
    measured = (longer - shorter) / max(int(lengths[0] - lengths[1]), 1)
    return frames.shape[2], getattr(encoder, "frame_stride", measured)
