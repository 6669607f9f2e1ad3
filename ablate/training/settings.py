"""How a model is trained: the same for every arm of a study."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ablate.augment.core.parameters import number, one_of, whole_number
from ablate.data.checks import check_flag
from ablate.errors import InputError

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class Settings:
    """How our loop trains: the `train` section of the config.

    Args:
        epochs: passes over the training split.
        batch_size: clips in a step.
        learning_rate: the peak of a one-cycle schedule.
        weight_decay: of AdamW.
        balance: whether each class weighs the same in the loss.
        masks_on: `features`, or `encoder` to apply the feature augmentations to the encoder's output.
        device: `cpu`, `cuda`, `cuda:N`, or `auto` for a GPU where there is one.
        threads: for torch; None leaves it as it is set. Sums round differently on another number.
        warm_up: the share of the steps over which the learning rate rises, before it falls along a cosine.
        head_rate_factor: the head's learning rate, as a multiple of the encoder's.
    """

    epochs: int = 12
    batch_size: int = 32
    learning_rate: float = 0.01
    weight_decay: float = 0.05
    balance: bool = False
    masks_on: str = "features"
    device: str = "auto"
    threads: int | None = 1
    warm_up: float = 0.2
    head_rate_factor: float = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "epochs", whole_number("train.epochs", self.epochs, 1, 100_000))
        object.__setattr__(self, "batch_size", whole_number("train.batch_size", self.batch_size, 4, 65_536))
        object.__setattr__(self, "learning_rate", number("train.learning_rate", self.learning_rate, 1e-12, 1e30))
        object.__setattr__(self, "weight_decay", number("train.weight_decay", self.weight_decay, 0, 1000))
        object.__setattr__(self, "warm_up", number("train.warm_up", self.warm_up, 0, 0.9))
        object.__setattr__(self, "head_rate_factor", number("train.head_rate_factor", self.head_rate_factor, 0.01, 1e4))
        if self.threads is not None:
            object.__setattr__(self, "threads", whole_number("train.threads", self.threads, 1, 1024))
        one_of("train.masks_on", self.masks_on, ["features", "encoder"])
        check_flag("train.balance", self.balance)
        if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", str(self.device)):
            raise InputError(f"train.device must be auto, cpu, cuda or cuda:N, not {self.device!r}")

    def torch_device(self) -> "torch.device":
        """Not settled any earlier, since the machine that plans a run may not be the one that trains it."""
        import torch  # reading the settings needs none

        from ablate.training.state import gpu_count

        if self.device == "cpu" or (self.device == "auto" and not torch.cuda.is_available()):
            return torch.device("cpu")
        index = int(self.device.partition(":")[2] or 0)
        if index >= gpu_count():
            raise InputError(f"train.device={self.device}, but PyTorch sees no such GPU here: use train.device=auto")
        return torch.device("cuda", index)
