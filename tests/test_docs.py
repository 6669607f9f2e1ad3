"""The README and the library's pages say what the code does."""

import re
from functools import partial
from pathlib import Path

import pytest

import ablate
from ablate import augment

ROOT = Path(__file__).parents[1]
PAGES_WITH_EXAMPLES = ["README.md", "docs/transforms.md", "docs/library.md", "docs/presets.md", "docs/search.md"]
REFERENCE = (ROOT / "docs/transforms.md").read_text(encoding="utf-8")


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("page", PAGES_WITH_EXAMPLES)
def test_the_examples_of_a_page_run_in_order(page, working_folder, monkeypatch):
    small = ["data.train_clips=20", "data.held_out_clips=10", "train.epochs=1", "hydra.launcher.n_jobs=1"]
    monkeypatch.setattr(ablate, "study", partial(ablate.study, small), raising=False)
    text, namespace = (ROOT / page).read_text(encoding="utf-8"), {}
    blocks = list(re.finditer(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    assert 0 < len(blocks) == text.count("```python")
    for block in blocks:
        lines_before = "\n" * text.count("\n", 0, block.start(1))  # so that a traceback gives the page's own line
        exec(compile(lines_before + block[1], ROOT / page, "exec"), namespace)


def test_the_reference_gives_every_transform_with_its_defaults():
    exported = {name: getattr(augment, name) for name in augment.__all__}
    kinds = {name for name, each in exported.items() if isinstance(each, type) and issubclass(each, augment.Transform)}
    tables = REFERENCE[REFERENCE.index("## Waveforms") :]
    documented = {name: eval(call, exported) for call, name in re.findall(r"`(([A-Z]\w+)\(.*?\))`", tables)}
    assert set(documented) == kinds - {"Transform", "Compose", "OneOf", "SomeOf", "Foreign"}
    for name, transform in documented.items():
        assert transform.to_config() == exported[name]().to_config()


def test_the_reference_names_every_shipped_option():
    listed = {(group, each) for group, some in re.findall(r"`(\w+)=([a-z_,]+)`", REFERENCE) for each in some.split(",")}
    options = [path for path in ROOT.glob("conf/*/*.yaml") if "\n_target_: ablate.augment." in path.read_text()]
    assert listed == {(path.parent.name, path.stem) for path in options}
