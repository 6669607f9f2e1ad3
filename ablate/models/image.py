"""An image model from timm, which sees the log-mel as a grey picture."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from ablate.errors import InputError
from ablate.models.families import Family

# By timm's module: the argument that frees a transformer from the picture size that it was trained at.
FOR_ANY_SIZE: dict[str, dict[str, Any]] = {
    "vision_transformer": {"dynamic_img_size": True},
    "deit": {"dynamic_img_size": True},
    "swin_transformer": {"strict_img_size": False},
}
USUAL_ZOOM, LARGEST_ZOOM = (1, 2), 16
FEWEST_ROWS = 2  # of the last map: batch norm cannot learn from the single value that one short clip would leave
MOST_COLUMNS = 256  # of the last map, at once


class ImageModel(Family):
    """A frame of output is a column of the model's last map, averaged over frequency."""

    library, brings_features = "timm", False

    def __init__(self, model: Any) -> None:
        from timm.models import group_parameters

        super().__init__()
        self.model = model.to(memory_format=torch.channels_last)
        _pad_depthwise_outside(model)
        groups = group_parameters(model, model.group_matcher(coarse=True))
        stem, *stages = (nn.ParameterList(map(model.get_parameter, groups[depth])) for depth in sorted(groups))
        self.stem, self.layers = [stem], stages  # in lists, or their weights would be kept twice
        self.reduction = model.feature_info[-1]["reduction"]  # pixels for each row or column of the last map
        self.set_zoom(USUAL_ZOOM)

    @classmethod
    def load(cls, folder: Path, architecture: str) -> Self:
        import timm
        from timm.models import is_model_in_modules

        if not timm.is_model(architecture):
            raise InputError(f"timm {timm.__version__} has no architecture {architecture}: upgrade timm")
        options = next((given for name, given in FOR_ANY_SIZE.items() if is_model_in_modules(architecture, [name])), {})
        model: Any = timm.create_model(f"local-dir:{folder}", pretrained=True, in_chans=1, **options)
        model.reset_classifier(0)  # only now: asked for no classes, timm would pass over any missing weight
        try:
            family = cls(model).eval()
            narrowest = family._last_map(torch.zeros(1, 1, FEWEST_ROWS * family.reduction, family.reduction))
            if narrowest.shape[2:] != (FEWEST_ROWS, 1):
                raise ValueError(f"its last map has the shape {tuple(narrowest.shape)}")
        except (AssertionError, AttributeError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(
                f"{architecture} does not take pictures of any width, as clips need: "
                "choose a ResNet, EfficientNet, MobileNet, ConvNeXt, ViT or Swin"
            ) from error
        return family

    def set_zoom(self, zoom: object) -> None:
        factors = list(zoom) if isinstance(zoom, Sequence) else []
        if len(factors) != 2 or not all(type(factor) is int and 1 <= factor <= LARGEST_ZOOM for factor in factors):
            raise InputError(f"model.zoom must be [pixels a bin, pixels a frame], each 1 to {LARGEST_ZOOM}, not {zoom}")
        self.bin_pixels, self.frame_pixels = factors
        self.stride = self.reduction / self.frame_pixels
        self.longest = MOST_COLUMNS // self.frame_pixels * self.reduction

    def below_layers(self) -> Iterable[nn.Module]:
        return self.stem

    def train(self, mode: bool = True) -> Self:
        """A frozen batch norm keeps its statistics too."""
        super().train(mode)
        for module in self.model.modules():
            if isinstance(module, nn.BatchNorm2d) and module.affine and not module.weight.requires_grad:
                module.eval()
        return self

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        columns = -(-lengths * self.frame_pixels // self.reduction)
        # Batch norm learns from the whole batch at once. In scoring, no clip is widened for its neighbours' sake.
        widths = columns.max().expand_as(columns) if self.training else columns
        groups = {width: (widths == width).nonzero()[:, 0] for width in widths.unique().tolist()}
        encoded = []
        for width, clips in groups.items():
            frames = self._last_map(self._picture(features[clips], lengths[clips], width)).mean(2).transpose(1, 2)
            encoded.append(functional.pad(frames, (0, 0, 0, max(groups) - width)))
        return torch.cat(encoded)[torch.cat(list(groups.values())).argsort()], columns

    def _picture(self, features: Tensor, lengths: Tensor, columns: int) -> Tensor:
        """A clip is continued by its mirror image: a constant would skew the batch norms, and look like a mask."""
        times, periods = torch.arange(math.ceil(columns * self.stride), device=lengths.device), 2 * lengths[:, None]
        mirrored = torch.minimum(times % periods, periods - 1 - times % periods)
        picture = features.take_along_dim(mirrored[..., None], 1).transpose(1, 2)[:, None]
        rows = max(math.ceil(features.shape[2] * self.bin_pixels / self.reduction), FEWEST_ROWS)
        return functional.interpolate(picture, (rows * self.reduction, columns * self.reduction), mode="bilinear")

    def _last_map(self, picture: Tensor) -> Tensor:
        """Return (clips, channels, rows, columns), however the model lays them out."""
        output = self.model.forward_features(picture)
        if output.ndim == 3:  # tokens
            output = output[:, self.model.num_prefix_tokens :].unflatten(1, (picture.shape[2] // self.reduction, -1))
        elif getattr(self.model, "output_fmt", None) != "NHWC":
            return output
        return output.permute(0, 3, 1, 2)


def _pad_depthwise_outside(model: nn.Module) -> None:
    """On a CPU, a 5 x 5 kernel that pads so small a map itself has a slow gradient: this saves a quarter of a step."""
    for conv in model.modules():
        if type(conv) is nn.Conv2d and conv.groups > 1 and conv.padding == (2, 2):
            conv.padding = (0, 0)
            conv.register_forward_pre_hook(lambda module, given: functional.pad(given[0], (2, 2, 2, 2)))
