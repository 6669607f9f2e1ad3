"""The shipped `data` options, the loaders and the manual agree."""

import inspect
import re
from dataclasses import asdict
from pathlib import Path

import pytest
import yaml

from ablate import data
from ablate.data.columns import USUAL_COLUMNS
from ablate.data.loading.pipeline import Options

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/data.md").read_text(encoding="utf-8")
CONFIGS = {path.stem: yaml.safe_load(path.read_text()) for path in sorted(ROOT.glob("conf/data/*.yaml"))}
del CONFIGS["none"]  # it loads nothing


@pytest.mark.parametrize("option", [option for option in CONFIGS if option != "none"])
def test_an_option_holds_only_settings_that_its_loader_takes(option):
    config = dict(CONFIGS[option])
    loader = getattr(data, config.pop("_target_").removeprefix("ablate.data."))
    passed_on = {data.load_demo: [], data.load_soundscapes: [data.load_files, Options]}.get(loader, [Options])
    assert set(config) <= {name for each in (loader, *passed_on) for name in inspect.signature(each).parameters}
    assert set(config.get("columns", ())) <= {*USUAL_COLUMNS, "number"}


@pytest.mark.parametrize("option", ["folder", "manifest", "kaldi"])
def test_the_users_files_have_the_same_defaults_in_every_form(option):
    assert asdict(Options()).items() <= (CONFIGS[option] | {"scored": None}).items()  # which only a probe gives


def test_the_manual_names_real_settings_and_every_usual_column():
    assert set(re.findall(r"(?<![\w.])data\.(\w+)", MANUAL)) <= {key for config in CONFIGS.values() for key in config}
    for field, names in USUAL_COLUMNS.items():
        assert f"| `{field}` | {', '.join(f'`{name}`' for name in names)} |" in MANUAL
