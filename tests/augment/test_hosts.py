"""The library inside other people's programs: data loaders and Hydra apps."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
from torch.utils.data import DataLoader, Dataset

from ablate.augment import Batch, Compose, Gain, Mixup, Noise, Pitch, Reverb, Speed, Tempo, pad

RATE = 8000
CLIPS = [np.random.default_rng(size).uniform(-0.1, 0.1, size).astype(np.float32) for size in range(500, 900, 50)]
pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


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


@pytest.mark.parametrize(("start", "workers"), [("fork", 2), ("spawn", 1)])
def test_with_ids_workers_give_what_the_main_process_gave(start, workers, tmp_path):
    soundfile.write(tmp_path / "sound.wav", CLIPS[-1], RATE)
    chain = Compose([Speed(), Tempo(), Pitch(), Reverb(tmp_path), Noise(source=tmp_path, p=0.6), Mixup()])
    loader = partial(DataLoader, [batch_of(0, 5, 2, 7), batch_of(4, 1, 6, 3)], batch_size=None, collate_fn=chain)
    expected = list(loader())
    for here, there in zip(expected, loader(num_workers=workers, multiprocessing_context=start), strict=True):
        assert torch.equal(there.data, here.data)
        assert torch.equal(there.labels, here.labels)
        np.testing.assert_equal(there.draws, here.draws)


LIGHT_IMPORT = """
import sys
import numpy as np
from ablate.augment import Compose, Noise, SpecAugment, Speed

Compose([Speed(), Noise()])(np.ones(800), sample_rate=8000)
SpecAugment()(np.ones((100, 80)))
print(sorted({"hydra", "omegaconf", "mlflow", "numba", "pandas", "torchaudio"} & set(sys.modules)))
"""
HOST_APP = """
import logging, os
import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig

def state(config):
    logger = logging.getLogger()
    hydras = str(HydraConfig.get()), sorted(ConfigStore.instance().repo)
    return str(config), hydras, os.getcwd(), sorted(os.listdir()), logger.level, list(logger.handlers)

@hydra.main(config_path=".", config_name="host", version_base=None)
def main(config):
    before = state(config)
    from ablate.augment import Compose, LogMel
    chain = Compose([hydra.utils.instantiate(config.augment), LogMel()])
    print(chain.leaves()[0].factor, chain.leaves()[1].snr_db, state(config) == before)

main()
"""
HOST_CONFIG = """
augment:
  _target_: ablate.augment.Compose
  transforms:
    - {_target_: ablate.augment.Speed, factor: 0.9|1.1}
    - {_target_: ablate.augment.Noise, snr_db: [5, 15]}
"""


def printed_by(script, folder, monkeypatch):
    (folder / "script.py").write_text(script)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    return subprocess.check_output([sys.executable, "script.py"], cwd=folder, text=True).strip()


def test_importing_and_using_it_loads_no_hydra_mlflow_numba_pandas_or_torchaudio(tmp_path, monkeypatch):
    assert printed_by(LIGHT_IMPORT, tmp_path, monkeypatch) == "[]"


def test_another_hydra_app_builds_transforms_and_keeps_its_config_folder_and_logging(tmp_path, monkeypatch):
    (tmp_path / "host.yaml").write_text(HOST_CONFIG)
    assert printed_by(HOST_APP, tmp_path, monkeypatch) == "0.9|1.1 (5, 15) True"
