import pytest
import torch
from torch.nn import functional

from ablate.models import ConvEncoder


@pytest.mark.parametrize("stride", [1, 2, 4])
def test_a_layer_is_a_convolution(stride):
    encoder, clip = ConvEncoder(6, channels=8, strides=[stride], kernel=5).eval(), torch.randn(1, 23, 6)
    [layer] = encoder.layers
    filters = layer.filters.weight.view(8, 5, 6).transpose(1, 2)
    convolved = functional.conv1d((clip - clip.mean(1)).transpose(1, 2), filters, stride=stride, padding=2)
    frames, lengths = encoder(clip, torch.tensor([23]))
    torch.testing.assert_close(frames, layer.norm(convolved).relu().transpose(1, 2))
    assert lengths.tolist() == [convolved.shape[2]]


def test_a_clip_hears_neither_its_padding_nor_its_neighbours():
    encoder, features, lengths = ConvEncoder(6).eval(), torch.randn(3, 50, 6), torch.tensor([17, 1, 50])
    torch.nn.init.normal_(encoder.colour.weight)
    together, counts = encoder(features, lengths)
    for row, length in enumerate(lengths):
        alone, _ = encoder(features[None, row, :length], length[None])
        torch.testing.assert_close(together[row, : counts[row]], alone[0])


def test_padding_stays_out_of_the_batch_statistics():
    encoder, features, lengths = ConvEncoder(6).train(), torch.randn(2, 90, 6), torch.tensor([30, 20])
    assert torch.equal(encoder(features, lengths)[0], encoder(features[:, :30], lengths)[0])


@pytest.mark.parametrize(
    "options", [{"kernel": 4}, {"strides": []}, {"strides": 2}, {"strides": [6]}, {"channels": 0}, {"dropout": 1}]
)
def test_a_wrong_setting_is_named(options):
    with pytest.raises(ValueError, match=f"model.{next(iter(options))}"):
        ConvEncoder(6, **options)
