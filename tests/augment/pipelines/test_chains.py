"""Properties of any chain of transforms. Hypothesis is derandomised, so a failure repeats."""

import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from ablate.augment import (
    Batch,
    Choice,
    Compose,
    CutMix,
    Event,
    EventMix,
    FreqMask,
    Gain,
    LogMel,
    Mixup,
    Noise,
    Normalize,
    OneOf,
    Pitch,
    Reverb,
    Shift,
    SpecAugment,
    Speed,
    Standardize,
    Tempo,
    TimeMask,
    TimeWarp,
    from_config,
    pad,
)

RATE = 8000
repeatable = settings(max_examples=60, derandomize=True, database=None, deadline=None)
seeds = st.integers(0, 2**32)


def some_of(*makers, most):
    return st.lists(
        st.builds(lambda make, p: make(p=p), st.sampled_from(makers), st.sampled_from([1, 0.5])), max_size=most
    )


def speed_or_noise(p):
    return OneOf([Speed(Choice(0.9, 1.1)), Compose([Noise(), Gain()], p=0.7)], p=p)


UNMIXED = (Speed, Tempo, Pitch, Shift, Reverb, Noise, Gain, speed_or_noise)
feature_chains = st.just([]) | some_of(TimeWarp, FreqMask, TimeMask, SpecAugment, most=3).map(
    lambda masks: [Normalize(), LogMel(RATE, bins=32), Standardize(), *masks]
)


@st.composite
def batches(draw):
    lengths = draw(st.lists(st.integers(0, 5000), min_size=1, max_size=4))
    generator = np.random.default_rng(draw(seeds))
    data, _ = pad([generator.uniform(-0.3, 0.3, length).astype(np.float32) for length in lengths])
    events = [[Event("sound", 0.25 * length / RATE, length / RATE)] if length else [] for length in lengths]
    count = len(lengths)
    return Batch(data, RATE, lengths, torch.eye(count), events=events, ids=generator.permutation(99)[:count], epoch=1)


@repeatable
@given(some_of(*UNMIXED, Mixup, CutMix, EventMix, most=4), feature_chains, batches(), seeds)
def test_any_chain_is_finite_consistent_and_repeatable(waveform, features, batch, seed):
    chain, original = Compose(waveform + features, seed), batch.data.clone()
    out = chain(batch)
    assert torch.equal(batch.data, original)
    assert out.data.isfinite().all()
    assert not (out.data * ~out.valid()).any()
    for events, length in zip(out.events, out.sizes, strict=True):
        assert all(0 <= event.onset <= event.offset <= length / out.sample_rate + 1e-9 for event in events)

    in_parts = chain.features(chain.front_end(chain.waveform(batch)))
    for again in (chain.replay(batch, out.draws), from_config(chain.to_config())(batch), in_parts):
        assert torch.equal(again.data, out.data)
        assert again.events == out.events


@repeatable
@given(some_of(*UNMIXED, most=3), batches(), seeds)
def test_an_example_does_not_feel_its_batch(transforms, batch, seed):
    chain = Compose(transforms, seed)
    out, last = chain(batch), [len(batch) - 1]
    torch.testing.assert_close(chain(batch.select(last)).data, out.select(last).data, atol=1e-3, rtol=0)
    np.testing.assert_allclose(out.time_stretch_ratio.numpy() * batch.sizes, out.sizes)


def tone_bursts(spans):
    """Two-second clips that are silent but for one labelled tone each."""
    time = np.arange(2 * RATE) / RATE
    tones = [
        np.sin(2 * np.pi * (500 + 730 * row) * time) * ((on <= time) & (time < off))
        for row, (on, off) in enumerate(spans)
    ]
    events = [[Event(f"tone {row}", *span)] for row, span in enumerate(spans)]
    return Batch(0.2 * np.array(tones, dtype=np.float32), RATE, events=events, ids=range(len(spans)), epoch=0)


def assert_events_lie_on(sounding, events, rate, tolerance):
    """Sound and labels may disagree only within `tolerance` seconds of an event's boundary or the clip's ends."""
    time = np.arange(len(sounding)) / rate
    labelled = np.zeros(len(time), dtype=bool)
    for event in events:
        labelled |= (event.onset <= time) & (time < event.offset)
    edges = np.array([0, time[-1], *(edge for event in events for edge in (event.onset, event.offset))])
    distance = np.abs(time[:, None] - edges).min(axis=1)
    assert distance[sounding != labelled].max(initial=0) <= tolerance


bursts = st.lists(
    st.tuples(st.floats(0.05, 1.2), st.floats(0.3, 0.7)).map(lambda span: (span[0], span[0] + span[1])),
    min_size=2,
    max_size=2,
).map(tone_bursts)
MOVERS = (
    lambda p: Speed((0.8, 1.25), p=p),
    lambda p: Tempo((0.8, 1.25), p=p),
    lambda p: Shift((-0.4, 0.4), p=p),
    lambda p: Reverb(wet=0.03, rt60=0.1, p=p),  # a louder tail would itself count as sound
    lambda p: Noise(50, p=p),
    Pitch,
    Gain,
)
MIXERS = (lambda p: Mixup(50, p=p), lambda p: EventMix((-3, 3), p=p), CutMix)


@repeatable
@given(some_of(*MOVERS, most=4), some_of(*MIXERS, most=1), bursts, seeds)
def test_event_boundaries_still_lie_on_the_sound_after_every_chain(movers, mixers, batch, seed):
    out = Compose(movers + mixers, seed)(batch)
    # Tempo and pitch splice the clip, and each may move a boundary by 20 ms.
    tolerance = 0.01 + 0.02 * sum(isinstance(transform, Tempo | Pitch) for transform in movers)
    for clip, length, events in zip(out.data, out.sizes, out.events, strict=True):
        envelope = torch.nn.functional.max_pool1d(clip[None, :length].abs(), 40, stride=8, padding=20)[0].numpy()
        assert_events_lie_on(envelope > 0.02, events, RATE / 8, tolerance)


@repeatable
@given(some_of(*MOVERS[:3], most=2), st.integers(5, 40), bursts, seeds)
def test_event_boundaries_still_lie_on_the_sound_after_log_mel_and_a_warp(movers, reach, batch, seed):
    features = Compose([*movers, LogMel(RATE, bins=32)], seed)(batch)
    out = TimeWarp(reach, seed=seed)(features)
    warp = out.draws["timewarp"]
    for row, length in enumerate(out.sizes):
        centre, target = warp["centre"][row], warp["moved_to"][row]
        stretch = max(target / centre, (length - target) / (length - centre))  # it magnifies every error
        tolerance = stretch * (0.025 + 0.02 * sum(isinstance(transform, Tempo) for transform in movers))
        sounding = out.data[row, :length].amax(dim=1).numpy() > 1
        assert_events_lie_on(sounding, out.events[row], out.sample_rate, tolerance)
