"""timm's image models as pretrained encoders."""

from pathlib import Path

import pytest
import timm
import torch
from safetensors.torch import load_file, save_file
from timm.models._hub import save_for_hf

from ablate import tasks
from ablate.augment import Compose, LogMel
from ablate.errors import InputError
from ablate.models import PretrainedEncoder
from ablate.models.checkpoint import Checkpoint
from ablate.tracking import Store
from ablate.training.network import Network
from ablate.training.settings import Settings
from tests.training.runs import demo

CONVOLUTIONAL = "test_efficientnet"
TINY = {
    CONVOLUTIONAL: {},
    "mobilenetv3_small_050": {},  # which has 5 x 5 kernels
    "test_vit": {"depth": 1},
    "swin_tiny_patch4_window7_224": {"embed_dim": 4, "depths": [1, 1, 1, 1], "num_heads": [1, 1, 1, 1]},
    "vit_relpos_small_patch16_224": {"embed_dim": 6, "depth": 1},
}


def save(architecture, folder):
    model = timm.create_model(architecture, num_classes=2, **TINY[architecture])
    for norm in (module for module in model.modules() if isinstance(module, torch.nn.BatchNorm2d)):
        norm.momentum = 1.0  # or the statistics stay far from the weights' own, and all output is nearly zero
    model(torch.randn(2, *model.pretrained_cfg["input_size"]))
    save_for_hf(model, folder, model_args=TINY[architecture], safe_serialization=True)
    return model.eval()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    save(CONVOLUTIONAL, folder := tmp_path_factory.mktemp("timm"))
    return folder


@pytest.mark.parametrize("architecture", list(TINY)[1:4])
@torch.no_grad()
def test_the_output_is_timms_own_and_a_clip_hears_neither_padding_nor_neighbours(architecture, tmp_path):
    model, encoder = save(architecture, tmp_path), PretrainedEncoder(tmp_path, zoom=[1, 1]).eval()
    side = model.pretrained_cfg["input_size"][1]
    features, lengths = torch.randn(4, side, side), torch.tensor([40, side, 1, 21])
    together, counts = encoder(features, lengths)
    assert counts.tolist() == (lengths / encoder.frame_stride).ceil().tolist()
    theirs = model.forward_features(features[1].T.expand(1, 3, -1, -1))[0]
    if architecture == "test_vit":
        theirs = theirs[1:].unflatten(0, (side // 16, -1))
    columns = theirs.mean(1).T if architecture.startswith("mobilenet") else theirs.mean(0)
    torch.testing.assert_close(together[1], columns, atol=1e-3, rtol=1e-3)
    for row in (0, 2, 3):
        alone, _ = encoder(features[None, row, : lengths[row]], lengths[None, row])
        torch.testing.assert_close(together[row, : counts[row]], alone[0], atol=1e-3, rtol=1e-3)


def test_in_training_padding_is_not_read_and_one_short_clip_is_a_batch(folder):
    encoder, features = PretrainedEncoder(folder), torch.randn(2, 70, 8)
    features[1, 5:] = torch.nan
    assert encoder(features, torch.tensor([70, 5]))[0].isfinite().all()
    assert encoder(features[1:, :5], torch.tensor([5]))[1].tolist() == [1]


def test_frozen_stages_keep_their_weights_and_their_statistics(folder):
    encoder = PretrainedEncoder(folder, freeze=2)
    before = {key: value.clone() for key, value in encoder.family.model.state_dict().items()}
    encoder(torch.randn(2, 30, 40), torch.tensor([30, 20]))[0].square().sum().backward()
    torch.optim.SGD(encoder.parameters(), lr=1).step()
    changed = {key for key, value in encoder.family.model.state_dict().items() if not value.equal(before[key])}
    assert not [key for key in changed if key.startswith(("conv_stem", "bn1", "blocks.0", "blocks.1"))]
    assert {"blocks.2.0.bn1.running_mean", "conv_head.weight"} <= changed


def test_ctc_is_refused_until_the_picture_is_as_wide_as_the_error_says(folder):
    def check(zoom):
        task = tasks.Asr(demo("text"), tokens="characters")
        Network(task, lambda: PretrainedEncoder(folder, zoom=zoom), 40, Settings()).check(Compose([LogMel()]))

    with pytest.raises(InputError, match=r"every 160 ms.*model.zoom=\[1,7\]"):
        check(None)
    check([1, 7])


def test_a_wrong_zoom_a_missing_weight_and_a_model_of_one_size_are_refused(folder, tmp_path):
    with pytest.raises(InputError, match=r"model\.zoom must be"):
        PretrainedEncoder(folder, zoom=2)
    save(CONVOLUTIONAL, tmp_path)
    weights = load_file(tmp_path / "model.safetensors")
    save_file({key: at.clone() for key, at in weights.items() if key != "bn1.bias"}, tmp_path / "new")
    (tmp_path / "new").replace(tmp_path / "model.safetensors")
    with pytest.raises(InputError, match="cannot load"):
        PretrainedEncoder(tmp_path)
    save("vit_relpos_small_patch16_224", tmp_path / "rigid")
    with pytest.raises(InputError, match="does not take pictures of any width"):
        PretrainedEncoder(tmp_path / "rigid")


def test_a_bare_name_is_asked_of_the_hub_under_timm_at_its_revision(monkeypatch, folder):
    asked = []

    def download(name, file, revision):
        asked.append((name, revision))
        return folder / file

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    Checkpoint.find("resnet18.a1_in1k", "v1")
    assert asked == [("timm/resnet18.a1_in1k", "v1")]


def test_the_command_trains_it_on_the_users_log_mel_with_masks(ablate, folder):
    quick = ["data.train_clips=10", "data.held_out_clips=10", "conditions=null", "name=one"]
    ablate("train", "model=pretrained", f"model.name={folder}", "features.bins=24", "freqmask=keyword", *quick)
    (run,) = Store().runs("one")
    Path("recipe.yaml").write_bytes(Store().read(run, "recipe.yaml"))
    log_mel, _, mask = Compose.load("recipe.yaml").transforms
    assert (type(log_mel), log_mel.bins, mask.name) == (LogMel, 24, "freqmask")
    assert run.config["train"]["learning_rate"] == 1e-3
