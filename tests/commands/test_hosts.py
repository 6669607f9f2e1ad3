"""Studies in other people's processes: a notebook's kernel, and a Hydra app that has an MLflow run open."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

pytestmark = pytest.mark.usefixtures("working_folder")

PAGE = (Path(__file__).parents[2] / "docs/running.md").read_text(encoding="utf-8")
DEFINITIONS = next(block for block in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL) if "class Enc" in block)
STUDY = """
import ablate
small = {"data.train_clips": 20, "data.held_out_clips": 10, "train.epochs": 1, "conditions": None}
ablate.study(small, candidates=[Overdrive()], model=Encoder, seeds=1, margin=0.2, **{"hydra.launcher.n_jobs": %d})
"""

APP = """
import logging, os, random, signal, sys, warnings
from dataclasses import dataclass

import hydra, mlflow, numpy, torch
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import OmegaConf

import ablate

@dataclass
class Theirs:
    rate: float = 0.5

ConfigStore.instance().store(name="config", node=Theirs)  # the name of ours

def unruly(transforms, seed, splits, score):
    os.chdir("/")
    os.environ["LEFT_BEHIND"] = "1"
    logging.basicConfig(level=logging.DEBUG)
    signal.signal(signal.SIGUSR1, print)
    torch.set_num_threads(1)
    return {"accuracy": (random.random() + numpy.random.rand() + torch.rand(1).item(), True)}

def state():
    return {
        "folder": (os.getcwd(), list(sys.path)),
        "environment": dict(os.environ),
        "logging": (logging.root.level, list(logging.root.handlers), logging.getLogger("theirs").disabled),
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "threads": torch.get_num_threads(),
        "random": (random.getstate(), numpy.random.get_state()[1].tolist(), torch.get_rng_state().tolist()),
        "hydra": (GlobalHydra.instance().hydra, HydraConfig.get().job.name, hydra.version.getbase()),
        "their config": (hydra.compose("config"), OmegaConf.has_resolver("work_folder")),
        "mlflow": (mlflow.active_run().info.run_id, mlflow.get_tracking_uri()),
    }

@hydra.main(config_name="config", version_base="1.2")
def main(config):
    torch.set_num_threads(3)
    mlflow.set_tracking_uri("sqlite:///mlflow.db")
    with mlflow.start_run() as theirs:
        before = state()
        small = {"data.train_clips": 10, "data.held_out_clips": 10, "train.epochs": 1, "hydra.launcher.n_jobs": 1}
        for trainer in (unruly, None):
            ablate.study(small, "gain=mild", seeds=1, trainer=trainer, conditions=None).recipe
            ablate.load("demo")
            assert not (changed := [key for key, now in state().items() if now != before[key]]), changed
        logging.getLogger("theirs").info("still heard")
        assert not mlflow.get_run(theirs.info.run_id).data.metrics

main()
"""


def test_classes_from_a_cell_train_in_parallel_and_again_only_when_their_code_changes(working_folder):
    # Workers import this module afresh, and must still get the value that the notebook gave it.
    Path("sizes.py").write_text("WIDTH = 0")
    sized = "import sizes\nsizes.WIDTH = 8\n" + DEFINITIONS.replace("GRU(bins, width", "GRU(bins, sizes.WIDTH")
    commented = sized.replace("    def forward", "    # A comment.\n    def forward")
    changed = sized.replace("torch.tanh", "torch.atan")
    assert len({sized, commented, changed}) == 3
    cells = [sized, STUDY % 2, commented, STUDY % 2, changed, STUDY % 1]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, timeout=300).execute(cwd=working_folder)

    outputs = [cell.outputs for cell in notebook.cells[1::2]]
    printed = ["".join(output.text for output in cell if output.get("name") == "stdout") for cell in outputs]
    assert [re.search(r"(\d) runs trained", text)[1] for text in printed] == ["2", "0", "1"]
    assert "of at most 4 runs" in printed[0]
    assert not [output for cell in outputs for output in cell if output.get("name") == "stderr"]
    assert "__main__.Encoder" in outputs[0][-1].data["text/html"]


def test_a_hydra_app_is_left_as_it_was_found():
    Path("app.py").write_text(APP)
    done = subprocess.run([sys.executable, "app.py", "hydra.run.dir=theirs"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "still heard" in Path("theirs/app.log").read_text()


def test_importing_ablate_imports_none_of_its_packages():
    script = "import importlib, sys, typing; old = set(sys.modules); import ablate; print(*set(sys.modules) - old)"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert sorted(imported.split()) == ["ablate", "ablate.exports"]
