"""A whole checkpoint from Hugging Face as a probe's predictor."""

import importlib.util
import math
from typing import Any

import numpy as np
import soxr
import torch

from ablate.errors import InputError, MissingFileError, MissingModuleError
from ablate.models.checkpoint import first_line, quiet

RECOGNITION, CLASSIFICATION = "automatic-speech-recognition", "audio-classification"
OUTPUTS = {"label": "softmax", "tags": "sigmoid", "number": "none"}  # what turns a classifier's logits into answers
TOKENS_A_SECOND, SPARE_TOKENS = 24, 16  # well above any speech: more would be a decoder that is stuck in a loop
WHISPER_SECONDS = 30


class HuggingFacePredictor:
    """A checkpoint for speech recognition or audio classification, with its own features and decoder.

    Args:
        name: on the Hugging Face Hub, or a folder.
        revision: a branch, tag or commit; None for the newest.
        language: for a multilingual Whisper, which otherwise guesses one for each clip.
        kind: the task's kind of label. A probe fills it in.

    Example:
        >>> from ablate.models import HuggingFacePredictor
        >>> HuggingFacePredictor("openai/whisper-tiny", kind="events")
        Traceback (most recent call last):
        ablate.errors.InputError: predictor=huggingface serves task=asr, classify, tag and regress...
    """

    def __init__(self, name: str, revision: str | None = None, language: str | None = None, kind: str = "text") -> None:
        if kind not in ("text", *OUTPUTS):
            raise InputError("predictor=huggingface serves task=asr, classify, tag and regress: write a function")
        if importlib.util.find_spec("transformers") is None:
            raise MissingModuleError("predictor=huggingface needs transformers: pip install '.[pretrained]'")
        self.kind, self.pipeline = (
            kind,
            _pipeline(str(name), revision, RECOGNITION if kind == "text" else CLASSIFICATION),
        )
        model = self.pipeline.model
        self.decoding: dict[str, Any] = {}
        if kind == "text" and model.can_generate():
            self.decoding = {"num_beams": 1} | ({"language": language} if language else {})

    def __call__(self, clips: list[np.ndarray], sample_rate: int) -> list[Any]:
        rate = self.pipeline.feature_extractor.sampling_rate
        clips = [soxr.resample(clip, sample_rate, rate) for clip in clips] if rate != sample_rate else clips
        with quiet():
            if self.kind == "text":
                return [answer["text"] for answer in self.pipeline(clips, **self._options(clips, rate))]
            ranked = self.pipeline(clips, top_k=None, function_to_apply=OUTPUTS[self.kind])
        scores = [{each["label"]: each["score"] for each in answer} for answer in ranked]
        return [sum(each.values()) if self.kind == "number" and len(each) == 1 else each for each in scores]

    def _options(self, clips: list[np.ndarray], rate: int) -> dict[str, Any]:
        """Only Whisper gets whole batches, since it pads every clip alike. Others may hear their padding."""
        if not self.decoding:
            return {}
        seconds, is_whisper = max(map(len, clips)) / rate, self.pipeline.model.config.model_type == "whisper"
        if is_whisper and seconds > WHISPER_SECONDS:
            return {"generate_kwargs": self.decoding, "return_timestamps": True}
        most = min(math.ceil(seconds * TOKENS_A_SECOND) + SPARE_TOKENS, 440)
        return {
            "generate_kwargs": self.decoding | {"max_new_tokens": most},
            "batch_size": len(clips) if is_whisper else 1,
        }


def _pipeline(name: str, revision: str | None, task: str) -> Any:
    import transformers

    try:
        with quiet():
            config = transformers.AutoConfig.from_pretrained(name, revision=revision, trust_remote_code=False)
            endings = ("ForCTC", "ForConditionalGeneration") if task == RECOGNITION else ("Classification",)
            # transformers would add the missing head at random, and its answers would pass for the model's.
            if not any(each.endswith(endings) for each in config.architectures or ()):
                found = ", ".join(config.architectures or ["bare encoder"])
                raise InputError(f"{name} is a {found}, which has no head for {task}: choose the task that it has")
            device = 0 if torch.cuda.is_available() else -1
            options = {"revision": revision, "device": device, "dtype": torch.float32, "trust_remote_code": False}
            build: Any = transformers.pipeline
            return build(task, name, model_kwargs={"use_kernels": False}, **options)
    except InputError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        raise MissingFileError(f"cannot load predictor.name={name} ({first_line(error)})") from error
