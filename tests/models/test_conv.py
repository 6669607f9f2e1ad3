import pytest
import torch
from torch.nn import functional

from ablate.models import Conv2dEncoder, ConvEncoder
from ablate.models.conv import dropped


@pytest.mark.parametrize("stride", [1, 2, 4])
def test_a_layer_is_a_convolution(stride):
    encoder, clip = ConvEncoder(6, channels=8, strides=[stride], kernel=5).eval(), torch.randn(1, 23, 6)
    [layer] = encoder.layers
    filters = layer.filters.weight.view(8, 5, 6).transpose(1, 2)
    convolved = functional.conv1d((clip - clip.mean(1)).transpose(1, 2), filters, stride=stride, padding=2)
    frames, lengths = encoder(clip, torch.tensor([23]))
    torch.testing.assert_close(frames, layer.norm(convolved).relu().transpose(1, 2))
    assert lengths.tolist() == [convolved.shape[2]]


@pytest.mark.parametrize("stride", [1, 2, 3, 4, 10])
def test_the_front_is_two_convolutions_centred_on_its_frames(stride):
    encoder = Conv2dEncoder(7, strides=[stride], kernel=11, maps=32).eval()
    [front], clip = encoder.layers, torch.randn(1, 63, 7)
    picture = functional.pad(clip - clip.mean(1), (0, 0, front.reach, front.reach))
    convolved = front.filters(front.planes(picture[None])[0].permute(1, 2, 0).flatten(1))
    frames, lengths = encoder(clip, torch.tensor([63]))
    torch.testing.assert_close(frames[0], front.output(convolved))
    assert lengths.tolist() == [len(range(0, 63, stride))]


@pytest.mark.parametrize("model", [ConvEncoder, Conv2dEncoder])
@pytest.mark.parametrize(("bins", "stride"), [(1, 4), (7, 1), (10, 2), (13, 3), (40, 4), (80, 6)])
def test_the_compiled_loops_give_the_frames_and_gradients_of_torchs_operations(model, bins, stride):
    """Doubles take the path that a GPU does."""
    torch.manual_seed(bins)
    encoder = model(bins, channels=8, strides=[stride, 2, 1], kernel=7, loud_mean=bool(bins % 2))
    features, lengths, found = torch.randn(4, 50, bins), torch.tensor([17, 1, 50, 32]), []
    for dtype in (torch.float32, torch.float64):
        frames, _ = encoder.to(dtype)(features.to(dtype), lengths)
        found.append([frames, *torch.autograd.grad(frames.sin().sum(), list(encoder.parameters()))])
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-3, check_dtype=False)


@pytest.mark.parametrize("lengths", [[51, 3], [-1, 3], [3]])
def test_lengths_that_do_not_fit_the_features_are_refused(lengths):
    with pytest.raises(ValueError, match="up to 50 frames"):
        ConvEncoder(6)(torch.randn(2, 50, 6), torch.tensor(lengths))


def test_dropout_drops_its_share_keeps_the_mean_and_follows_torchs_seed():
    torch.manual_seed(0)
    first, second = (dropped(torch.ones(1001, 99), 0.1) for _ in range(2))
    assert ((first == 0).float().mean(), first.mean()) == pytest.approx((0.1, 1), abs=0.005)
    torch.manual_seed(0)
    assert torch.equal(first, dropped(torch.ones(1001, 99), 0.1)) and not torch.equal(first, second)


@pytest.mark.parametrize("model", [ConvEncoder, Conv2dEncoder])
def test_a_masked_band_follows_the_loudness_of_its_frame(model):
    encoder, lengths = model(12).eval(), torch.tensor([30])
    swelling = torch.linspace(-2, 2, 30)[None, :, None].repeat(1, 1, 12)
    masked = swelling.index_fill(2, torch.arange(3, 8), 0.7)
    torch.testing.assert_close(encoder(masked, lengths)[0], encoder(swelling, lengths)[0])


@pytest.mark.parametrize("model", [ConvEncoder, Conv2dEncoder])
def test_with_a_loud_mean_a_pause_after_a_sound_hardly_changes_its_frames(model):
    torch.manual_seed(0)
    clip = torch.cat([torch.randn(1, 64, 12) + 1, torch.randn(1, 64, 12) / 10 - 3], 1)

    def change(encoder):
        tight, loose = (encoder.eval()(clip, torch.tensor([length]))[0][0, :4] for length in (64, 128))
        return (loose - tight).norm() / tight.norm()

    assert change(model(12, loud_mean=True)) < 0.1 < 0.3 < change(model(12))


@pytest.mark.parametrize("model", [ConvEncoder, Conv2dEncoder])
def test_a_clip_hears_neither_its_padding_nor_its_neighbours(model):
    encoder, features, lengths = model(6, loud_mean=True).eval(), torch.randn(3, 50, 6), torch.tensor([17, 1, 50])
    torch.nn.init.normal_(encoder.colour.weight)
    together, counts = encoder(features, lengths)
    for row, length in enumerate(lengths):
        alone, _ = encoder(features[None, row, :length], length[None])
        torch.testing.assert_close(together[row, : counts[row]], alone[0])


@pytest.mark.parametrize("model", [ConvEncoder, Conv2dEncoder])
def test_padding_stays_out_of_the_batch_statistics(model):
    encoder, features, lengths = model(6).train(), torch.randn(2, 90, 6), torch.tensor([30, 20])
    assert torch.equal(encoder(features, lengths)[0], encoder(features[:, :30], lengths)[0])


@pytest.mark.parametrize(
    "options", [{"kernel": 4}, {"strides": []}, {"strides": 2}, {"strides": [6]}, {"channels": 0}, {"dropout": 1}]
)
def test_a_wrong_setting_is_named(options):
    with pytest.raises(ValueError, match=f"model.{next(iter(options))}"):
        ConvEncoder(6, **options)
