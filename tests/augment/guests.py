"""Programs that run in a process which has not imported ablate yet."""

import copy
import logging
import os
import sys

import numpy as np


def heavy_modules_after_use():
    from ablate.augment import Compose, Gain, Noise, SpecAugment

    Compose([Gain(), Noise()])(np.ones(800), sample_rate=8000)
    SpecAugment()(np.ones((100, 80)))
    return sorted({"hydra", "omegaconf", "mlflow", "numba", "pandas", "torchaudio"} & set(sys.modules))


def hydra_app(folder, overrides):
    """Returns the recipe of the app's `augment`, and whether building it left the app as it was."""
    import hydra
    from hydra.core.config_store import ConfigStore
    from hydra.core.hydra_config import HydraConfig

    def state(config):
        logger = logging.getLogger()
        hydras = str(HydraConfig.get()), sorted(ConfigStore.instance().repo)
        return str(config), hydras, os.getcwd(), sorted(os.listdir()), logger.level, list(logger.handlers)  # noqa: PTH109, PTH208

    @hydra.main(config_path=str(folder), config_name="host", version_base=None)
    def main(config):
        before = state(config)
        from ablate.augment import Compose, LogMel

        chain = Compose([hydra.utils.instantiate(config.augment), LogMel()])
        results.extend([chain.in_words(), state(config) == before])

    results, sys.argv = [], ["host.py", *overrides]
    os.chdir(folder)
    main()
    return results


def keep(transform):
    global KEPT
    KEPT = transform


def kept_on(clip):
    return KEPT(clip, 8000)


def build_gain():
    from ablate.augment import Gain

    keep(Gain(seed=0))


def whole_job(clip):
    from ablate.augment import Gain

    gain = Gain(seed=0)
    return [each(clip, 8000)[0] for each in (gain, copy.deepcopy(gain), gain)]
