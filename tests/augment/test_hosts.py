"""The library inside other people's programs: data loaders, pools and Hydra apps."""

import importlib
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import forkserver
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
from joblib.externals import loky
from torch.utils.data import DataLoader, Dataset

from ablate.augment import Batch, Choice, Compose, Gain, Mixup, Noise, OneOf, Pitch, Reverb, Shift, Speed, Tempo, pad

RATE = 8000
CLIPS = [np.random.default_rng(size).uniform(-0.1, 0.1, size).astype(np.float32) for size in range(500, 900, 50)]
pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")
FORK = multiprocessing.get_context("fork")


@pytest.fixture(scope="module")
def fresh():
    """Its processes are sent pickles and know nothing of ablate, as spawned ones do, but share one import of torch."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["torch", "scipy.fft", "pytest"])
    yield context
    forkserver._forkserver._stop()


@pytest.fixture
def guests(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)  # a new process may find another package named `tests`
    return importlib.import_module("guests")


class SameClipTwice(Dataset):
    def __init__(self, transform):
        self.transform = transform

    def __len__(self):
        return 2

    def __getitem__(self, index):
        return self.transform(CLIPS[0], sample_rate=RATE)


def batch_of(*indices):
    data, lengths = pad([CLIPS[index] for index in indices])
    return Batch(data, RATE, lengths, torch.eye(len(CLIPS))[list(indices)], ids=indices, epoch=1)


@pytest.mark.parametrize("seed", [None, 0])
@pytest.mark.parametrize("persistent", [False, True])
def test_two_forked_workers_in_two_epochs_make_four_different_draws(seed, persistent):
    dataset = SameClipTwice(Gain(seed=seed))
    loader = DataLoader(dataset, num_workers=2, multiprocessing_context="fork", persistent_workers=persistent)
    assert len({clip[0, 0].item() for _ in range(2) for clip in loader}) == 4


@pytest.mark.parametrize("workers", [2, 1])
def test_with_ids_forked_and_fresh_workers_give_what_the_main_process_gave(workers, fresh, tmp_path):
    soundfile.write(tmp_path / "sound.wav", CLIPS[-1], RATE)
    chain = Compose([Speed(), Tempo(), Pitch(), Reverb(tmp_path), Noise(source=tmp_path, p=0.6), Mixup()])
    loader = partial(DataLoader, [batch_of(0, 5, 2, 7), batch_of(4, 1, 6, 3)], batch_size=None, collate_fn=chain)
    expected, start = list(loader()), FORK if workers == 2 else fresh
    for here, there in zip(expected, loader(num_workers=workers, multiprocessing_context=start), strict=True):
        assert torch.equal(there.data, here.data)
        assert torch.equal(there.labels, here.labels)
        np.testing.assert_equal(there.draws, here.draws)


def gains_of(send, clips):
    return [out[0] / clip[0] for out, clip in zip(send(clips), clips, strict=True)]


@pytest.mark.parametrize("way", ["sent", "sent in chunks", "global", "spawned", "built there"])
def test_in_a_pool_no_draw_comes_twice_and_every_run_gives_the_same_ones(way, fresh, guests):
    def gains(workers):
        augment = Compose([Gain()], seed=0)
        start = (guests.build_gain,) if way == "built there" else (guests.keep, [augment])
        function = partial(augment, sample_rate=RATE) if way.startswith("sent") else guests.kept_on
        with (fresh if way == "spawned" else FORK).Pool(workers, *start) as pool:
            send = partial(pool.imap, function, chunksize=3 if way == "sent in chunks" else 1)
            return [gain for _epoch in range(2) for gain in gains_of(send, [CLIPS[0]] * 12)]

    first = gains(2)
    assert len(set(first)) == 24
    assert gains(1) == first


def test_a_new_pool_for_each_epoch_draws_anew(guests):
    guests.build_gain()
    epochs = []
    for _ in range(2):
        with FORK.Pool(2) as pool:
            epochs += gains_of(partial(pool.map, guests.kept_on), CLIPS)
    assert len(set(epochs)) == len(epochs)


def test_processes_that_each_copy_the_same_clips_draw_differently_and_every_run_alike():
    def gains():
        augment, results, found = Gain(seed=0), FORK.SimpleQueue(), []
        for _ in range(2):
            process = FORK.Process(target=lambda: results.put(gains_of(partial(augment, sample_rate=RATE), CLIPS)))
            process.start()
            process.join()
            assert process.exitcode == 0
            found += results.get()
        return found

    first = gains()
    assert len(set(first)) == len(first)
    assert gains() == first


@pytest.mark.parametrize("executor", [ProcessPoolExecutor, loky.ProcessPoolExecutor])
def test_in_an_executor_a_kept_or_sent_transform_repeats_nothing_and_a_whole_job_draws_as_here(executor, guests):
    def gains(workers, chunksize):
        guests.build_gain()
        functions = guests.kept_on, partial(Gain(seed=1), sample_rate=RATE)
        with executor(workers, **{"context" if "loky" in executor.__module__ else "mp_context": FORK}) as pool:
            assert list(pool.map(guests.whole_job, CLIPS[:2])) == list(map(guests.whole_job, CLIPS[:2]))
            return [
                gain for each in functions for gain in gains_of(partial(pool.map, each, chunksize=chunksize), CLIPS)
            ]

    first = gains(2, chunksize=1)
    assert len(set(first)) == len(first)
    assert gains(1, chunksize=1 if executor is ProcessPoolExecutor else 3) == first  # joblib picks its own sizes


def test_importing_and_using_it_loads_no_hydra_mlflow_numba_pandas_or_torchaudio(fresh, guests):
    with ProcessPoolExecutor(1, fresh) as pool:
        assert pool.submit(guests.heavy_modules_after_use).result() == []


HOST_CONFIG = """
defaults: [{noise: white}, {gain: none}, {pitch: none}, {shift: zeros}, _self_]
hydra: {searchpath: [pkg://ablate.conf]}
augment:
  _target_: ablate.augment.Compose
  transforms:
    - {_target_: ablate.augment.Speed, factor: 0.9|1.1}
    - ${noise}
    - ${gain}
    - {_target_: ablate.augment.OneOf, transforms: ["${pitch}", "${shift}"], weights: [1, 0.5]}
"""


def test_another_hydra_app_builds_our_groups_and_keeps_its_config_folder_and_logging(fresh, guests, tmp_path):
    (tmp_path / "host.yaml").write_text(HOST_CONFIG)
    with ProcessPoolExecutor(1, fresh) as pool:
        found = pool.submit(guests.hydra_app, tmp_path, ["noise=none", "gain=mild", "gain.gain_db=2"]).result()
    expected = [Speed(Choice(0.9, 1.1)), Gain(2), OneOf([Shift((-0.2, 0.2), p=0.3)])]
    assert found == [Compose(expected).in_words(), True]
