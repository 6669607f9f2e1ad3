"""A pretrained model's files, from the Hugging Face Hub or a folder. None of them is code."""

import importlib.util
import json
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, Self

import torch

from ablate.augment import Transform
from ablate.errors import InputError, MissingFileError, MissingModuleError
from ablate.models.families import FAMILIES, Family
from ablate.models.image import ImageModel

CONFIG, EXTRACTOR, PROCESSOR = "config.json", "preprocessor_config.json", "processor_config.json"
# The whole, and the index of its shards.
# In the order in which transformers looks for them. It reads the second kind with torch's `weights_only`.
WEIGHTS = (
    ("model.safetensors", "model.safetensors.index.json"),
    ("pytorch_model.bin", "pytorch_model.bin.index.json"),
)
TYPES = FAMILIES | {"timm": ImageModel}
SAVERS = "save_pretrained or timm's save_for_hf"


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    revision: str | None  # the hub's commit

    @classmethod
    def find(cls, name: object, revision: object = None) -> Self:
        """Downloads what is missing. A commit that is in the cache needs no network."""
        if not isinstance(name, str | Path) or not str(name):
            raise InputError(f"model.name must be a folder or a hub name such as openai/whisper-tiny, not {name!r}")
        if (folder := Path(name).expanduser()).is_dir():
            if revision is not None:
                raise InputError(f"model.revision is for the hub, and {name} is a folder: leave it out")
            found = cls(str(name), folder, None)
        else:
            _require("huggingface_hub")
            with _without_retry_warnings():
                found = cls._from_hub(_hub_name(str(name)), None if revision is None else str(revision))
        _require(found.family.library)
        if not found.weights:
            raise MissingFileError(f"{name} has no {WEIGHTS[0][0]}, or only part of it: save it with {SAVERS}")
        return found

    @classmethod
    def _from_hub(cls, name: str, revision: str | None) -> Self:
        from huggingface_hub import hf_hub_download

        try:
            folder = Path(hf_hub_download(name, CONFIG, revision=revision)).parent
        except Exception as error:  # each of the hub's ways to download has errors of its own
            raise MissingFileError(
                f"model.name={name} is no folder, and the Hugging Face Hub did not give it ({type(error).__name__}): "
                "check the name, model.revision and the network, or for a private model run `hf auth login`"
            ) from error
        found = cls(name, folder, folder.name)
        _require(found.family.library)  # before a model of no use is fetched
        try:
            found._download()
        except Exception as error:
            raise MissingFileError(
                f"cannot download all of {name} ({first_line(error)}): check the network and the disk, and try again"
            ) from error
        return found

    def _download(self) -> None:
        unreachable = None
        for file in (PROCESSOR, EXTRACTOR) if self.family.brings_features else ():
            try:
                self._fetch(file)
            except FileNotFoundError:  # offline, transformers too makes do with either file
                unreachable = file
        if unreachable and not self._has_extractor():
            raise OSError(f"its {unreachable} is not in the cache, and the hub is out of reach")
        for whole, index in WEIGHTS:
            if not self.weights and not self._fetch(whole) and self._fetch(index):
                for shard in self._shards(index):
                    self._fetch(shard)

    def _fetch(self, file: str) -> bool:
        """Bring a file into the cache, and tell whether the model has it. The hub is asked only once."""
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
        from huggingface_hub.errors import RemoteEntryNotFoundError

        if try_to_load_from_cache(self.name, file, revision=self.revision) is None:
            with suppress(RemoteEntryNotFoundError):
                hf_hub_download(self.name, file, revision=self.revision)
        return (self.folder / file).exists()

    def _shards(self, index: str) -> list[str]:
        return sorted(set(self._read(index).get("weight_map", {}).values()))

    def _has_extractor(self) -> bool:
        in_processor = self._read(PROCESSOR).keys() if (self.folder / PROCESSOR).exists() else set()
        return (self.folder / EXTRACTOR).exists() or bool(in_processor & {"feature_extractor", "audio_processor"})

    @property
    def family(self) -> type[Family]:
        config = self._read(CONFIG)
        if (model_type := str(config.get("model_type", "timm" if "architecture" in config else None))) not in TYPES:
            raise InputError(
                f"{self.name} is of the type {model_type}, and model=pretrained takes {', '.join(TYPES)}: "
                "wrap another in an encoder of your own, with model._target_=..."
            )
        return TYPES[model_type]

    @property
    def weights(self) -> list[Path]:
        """Empty unless all are there: a download may have been cut off between two shards."""
        for whole, index in WEIGHTS:
            is_sharded = not (self.folder / whole).exists() and (self.folder / index).exists()
            names = self._shards(index) if is_sharded else [whole]
            if names and all((self.folder / name).exists() for name in names):
                return [self.folder / name for name in names]
        return []

    @property
    def files(self) -> list[Path]:
        """All that decides what the model computes."""
        settings = (self.folder / name for name in (CONFIG, EXTRACTOR, PROCESSOR))
        return [file for file in (*settings, *self.weights) if file.exists()]

    @property
    def width(self) -> int:
        config = self._read(CONFIG)
        return config.get("d_model") or config.get("hidden_size", 768)

    @cached_property
    def extractor(self) -> Any:
        """This is transformers' feature extractor. Only its settings are used."""
        import transformers

        expected, bins_key = getattr(transformers, self.family.extractor_class), self.family.bins_key
        bins = self._read(CONFIG).get("num_mel_bins")
        if not self._has_extractor():
            usual = expected(**{bins_key: bins} if bins_key and bins else {})
            warnings.warn(
                f"{self.name} was saved without its feature extractor, so it gets the defaults of {expected.__name__}, "
                f"at {usual.sampling_rate} Hz: if yours differs, save it to the model's folder with save_pretrained",
                stacklevel=1,  # so it is shown once
            )
            return usual
        try:
            extractor = transformers.AutoFeatureExtractor.from_pretrained(self.folder, trust_remote_code=False)
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise InputError(f"cannot load the feature extractor of {self.name} ({first_line(error)})") from error
        if type(extractor) is not expected:
            raise InputError(f"{self.name} has a {type(extractor).__name__}, but its model takes a {expected.__name__}")
        if bins_key and bins not in (None, given := getattr(extractor, bins_key)):
            raise InputError(f"the feature extractor of {self.name} gives {given} bins, but its model takes {bins}")
        return extractor

    def front_end(self, sample_rate: int) -> list[Transform]:
        return self.family.front_end(sample_rate, self.extractor)

    def load(self) -> Family:
        from safetensors import SafetensorError

        try:
            if self.family is ImageModel:
                return ImageModel.load(self.folder, str(self._read(CONFIG)["architecture"]))
            return self._load_with_transformers()
        except InputError:
            raise
        except (OSError, ValueError, RuntimeError, SafetensorError, UnpicklingError) as error:
            raise InputError(f"cannot load {self.name} ({first_line(error)}): save or download it again") from error

    def _load_with_transformers(self) -> Family:
        from transformers import AutoModel

        with quiet():
            model, loading = AutoModel.from_pretrained(
                self.folder,
                dtype=torch.float32,
                trust_remote_code=False,
                weights_only=True,
                use_kernels=False,  # they are code from the hub
                output_loading_info=True,
                attn_implementation=None if self.family.reads_waveform else "sdpa",
            )
        # transformers would start these at random, and the scores would pass for a pretrained model's.
        if missing := sorted(key for key in loading["missing_keys"] if not key.startswith(self.family.unused)):
            raise InputError(f"{self.name} lacks {len(missing)} of its encoder's weights, such as {missing[0]}")
        return self.family(model, self.extractor)

    def _read(self, file: str) -> dict[str, Any]:
        with suppress(OSError, ValueError):
            if isinstance(content := json.loads((self.folder / file).read_bytes()), dict):
                return content
        raise InputError(f"{self.name} has no readable {file}: give a folder that {SAVERS} wrote")


def _require(library: str) -> None:
    if importlib.util.find_spec(library) is None:
        raise MissingModuleError(f"model=pretrained needs {library}: in the clone, pip install '.[pretrained]'")


def _hub_name(name: str) -> str:
    """Return where the hub keeps the weights of one of timm's own names, such as resnet18, and any other as it is."""
    if "/" in name or importlib.util.find_spec("timm") is None:
        return name
    from timm.models import get_pretrained_cfg

    with suppress(RuntimeError):  # a known architecture with an unknown tag
        return getattr(get_pretrained_cfg(name), "hf_hub_id", None) or name
    return name


@contextmanager
def _without_retry_warnings() -> Iterator[None]:
    """The hub logs each try at a broken download, and our error says all of it in one line."""
    loggers = [logging.getLogger(f"huggingface_hub.{name}") for name in ("file_download", "utils._http")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


@contextmanager
def quiet() -> Iterator[None]:
    """Or each run would print a progress bar, and a table of the weights that an encoder has no use for."""
    from transformers.utils import logging

    verbosity, has_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if has_bars:
            logging.enable_progress_bar()


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
