"""Whatever a config holds, it works or raises our own error."""

import errno
import json

import numpy as np
import pytest
import yaml

from ablate import augment
from ablate.augment import Batch, Compose, Gain, KaldiFbank, LogMel, Noise, Standardize, Transform, from_config
from ablate.augment.adapters.paddlespeech.translators import AUGMENTATION, BLOCKS, PREPROCESS
from ablate.augment.core.config import argument_names
from ablate.errors import AblateError, InputError
from tests.augment.tones import hiss

NEVER_RIGHT = [{"a": 1}, True, float("nan"), 10**400, [[1], 2]]
SOMETIMES_RIGHT = ["x", "~x", "*\0/*", "", [1], [], None, -1, 0, 3, 10**9, 1e30]
FLAGS = ("before_noise", "moves_targets")
TRANSFORMS = {
    name: cls
    for name in augment.__all__
    if isinstance(cls := getattr(augment, name), type) and issubclass(cls, Transform) and cls is not Transform
}
MEMBERS = {"transforms": [{"_target_": "ablate.augment.Gain"}]}
NEEDED = {
    "SomeOf": MEMBERS | {"k": 1},
    "Foreign": {"function": "numpy.minimum"},
    "Compose": MEMBERS,
    "OneOf": MEMBERS,
    "Standardize": {"mean": [0], "std": [1]},
}


def run(transform):
    transform(Batch(hiss(2, 800), 16000) if transform.domain == "waveform" else Batch(hiss(2, 20, 8), 100))


@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_wrong_argument_is_refused_by_its_name(name):
    for key in argument_names(TRANSFORMS[name]):
        if (name, key) == ("Foreign", "function"):  # a mapping there is a config, with errors of its own
            continue
        config = {"_target_": f"ablate.augment.{name}", **NEEDED.get(name, {})}
        for value in [each for each in NEVER_RIGHT if each is not True or key not in FLAGS]:
            with pytest.raises(AblateError, match=rf"\b{key}\b"):
                from_config(config | {key: value})
        for value in SOMETIMES_RIGHT:
            try:
                run(from_config(config | {key: value}))
            except AblateError as error:
                assert key in str(error) or "null character" in str(error)


def documents_holding(value):
    yield from (
        value,
        {"process": value},
        {"spec_augment": value, "hidden_size": value},
        [{"type": "shift", "params": value}],
    )
    for key in ("format", "tested_with", "seed", "p", "name", "transforms"):
        yield {"transforms": [], key: value}
    for key in ("_target_", "name", "source", "transforms"):
        yield {"transforms": [{"_target_": "ablate.augment.Noise", key: value}]}
    for kind, translator in [*PREPROCESS.items(), *AUGMENTATION.items(), *BLOCKS.items()]:
        keys = translator.__code__.co_varnames[: translator.__code__.co_argcount]
        needed = dict.fromkeys(keys[: len(keys) - len(translator.__defaults__ or ())], 1)
        for arguments in (needed | {key: value} for key in keys):
            if translator in PREPROCESS.values():
                yield {"process": [{"type": kind, **arguments}]}
            else:
                yield [{"type": kind, "params": arguments}] if kind in AUGMENTATION else {kind: arguments}


@pytest.mark.parametrize("value", [*NEVER_RIGHT, *SOMETIMES_RIGHT, "..x"], ids=lambda value: repr(value)[:10])
def test_a_wrong_value_in_a_file_raises_only_our_errors(value, tmp_path):
    refused = 0
    for document in documents_holding(value):
        (tmp_path / "config.json").write_text(json.dumps(document))
        try:
            Compose.load(tmp_path / "config.json")
        except AblateError:
            refused += 1
        except OSError as error:  # the system's own, which the command also shows as one line
            assert error.errno == errno.ENAMETOOLONG
    assert refused


def test_a_value_that_never_ends_is_refused_at_once(tmp_path):
    loop, doubled = [], [1, 1]
    loop.append(loop)
    for _ in range(40):
        doubled = [doubled, doubled]
    for value in (loop, doubled, range(10**12)):
        for build in (Gain, Noise, Compose, lambda v: Standardize(v, v), lambda v: from_config({"_target_": v})):
            with pytest.raises(AblateError) as caught:
                build(value)
            assert len(str(caught.value)) < 300
    for key in ("transforms", "process"):
        (tmp_path / "bomb.yaml").write_text(yaml.safe_dump({key: doubled}))
        with pytest.raises(InputError, match="nested aliases"):
            Compose.load(tmp_path / "bomb.yaml")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: LogMel(bins=1_000_000), r"features\.bins.* between 1 and 512"),
        (lambda: LogMel(window_ms=10**9), r"features\.window_ms.* between 2 and 1000"),
        (lambda: LogMel(window_ms=5), r"features\.hop_ms.* is 10, but .*features\.window_ms.* is only 5"),
        (lambda: KaldiFbank(bins=3), "between 4 and 512"),
        (lambda: LogMel()(hiss(800), sample_rate=16), "in hertz"),
        (lambda: Noise()(hiss(800), sample_rate=10**9), "sample_rate must be .* at most"),
        (lambda: Noise()(hiss(800), sample_rate="16k"), "sample_rate must be a number"),
        (lambda: Noise(snr_db=np.array(3)), "snr_db must be a number"),
        (lambda: from_config({"_target_": "ablate.augment.OneOf"}), "OneOf .*missing .*'transforms'"),
    ],
)
def test_an_error_says_what_to_change(mistake, message):
    with pytest.raises(AblateError, match=message):
        mistake()
