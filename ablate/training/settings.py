"""How a model is trained: the same for every arm of a study."""

import re
from dataclasses import dataclass

import torch

from ablate.augment.core.parameters import number, one_of, whole_number


@dataclass(frozen=True)
class Settings:
    epochs: int = 12
    batch_size: int = 32
    learning_rate: float = 0.01  # the peak of a one-cycle schedule
    weight_decay: float = 0.05
    balance: bool = False  # whether each class weighs the same in the loss
    masks_on: str = "features"  # or "encoder": feature augmentations then act on the encoder's output
    device: str = "auto"
    threads: int | None = 1  # None: as many as PyTorch is set to. Sums round differently on another number.

    def __post_init__(self) -> None:
        object.__setattr__(self, "epochs", whole_number("train.epochs", self.epochs, 1))
        object.__setattr__(self, "batch_size", whole_number("train.batch_size", self.batch_size, 4))
        object.__setattr__(self, "learning_rate", number("train.learning_rate", self.learning_rate, 1e-12))
        object.__setattr__(self, "weight_decay", number("train.weight_decay", self.weight_decay, 0))
        if self.threads is not None:
            object.__setattr__(self, "threads", whole_number("train.threads", self.threads, 1))
        one_of("train.masks_on", self.masks_on, ["features", "encoder"])
        if not isinstance(self.balance, bool):
            raise ValueError(f"train.balance must be true or false, not {self.balance!r}")
        if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", str(self.device)):
            raise ValueError(f"train.device must be auto, cpu, cuda or cuda:N, not {self.device!r}")

    def torch_device(self) -> torch.device:
        """Not settled any earlier, since the machine that plans a run may not be the one that trains it."""
        if self.device == "cpu" or (self.device == "auto" and not torch.cuda.is_available()):
            return torch.device("cpu")
        index = int(self.device.partition(":")[2] or 0)
        if index >= torch.cuda.device_count():
            raise ValueError(f"train.device={self.device}, but PyTorch sees no such GPU here: use train.device=auto")
        return torch.device("cuda", index)
