"""The README and the library's pages say what the code does."""

import re
import shlex
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch

import ablate as library
from ablate import augment

ROOT = Path(__file__).parents[1]
PAGES_WITH_EXAMPLES = ["README.md", "docs/transforms.md", "docs/library.md", "docs/methods.md", "docs/probe.md"]
REFERENCE = (ROOT / "docs/transforms.md").read_text(encoding="utf-8")


def run_examples(page):
    text, namespace = (ROOT / page).read_text(encoding="utf-8"), {}
    blocks = list(re.finditer(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    assert 0 < len(blocks) == text.count("```python")
    for block in blocks:
        lines_before = "\n" * text.count("\n", 0, block.start(1))  # so that a traceback gives the page's own line
        exec(compile(lines_before + block[1], ROOT / page, "exec"), namespace)
    return namespace


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("page", PAGES_WITH_EXAMPLES)
def test_the_examples_of_a_page_run_in_order(page, working_folder, monkeypatch):
    small = ["data.train_clips=20", "data.held_out_clips=10", "train.epochs=1", "hydra.launcher.n_jobs=1"]
    monkeypatch.setattr(library, "study", partial(library.study, small), raising=False)
    run_examples(page)


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_walkthrough_leads_from_a_folder_of_clips_to_a_model_that_has_learnt(ablate):
    random, time = np.random.default_rng(0), np.arange(11025) / 44100
    for (label, hertz), speaker, take in product({"no": 400, "yes": 1600}.items(), "abcdefgh", range(3)):
        Path("clips", label).mkdir(parents=True, exist_ok=True)
        audio = 0.3 * np.sin(2 * np.pi * random.normal(hertz, 30) * time) + random.normal(0, 0.01, len(time))
        soundfile.write(f"clips/{label}/{speaker}_{take:02}.wav", audio, 44100)
    walkthrough = (ROOT / "docs/tune.md").read_text(encoding="utf-8").split("\n## ")[1]
    commands = re.findall(r"^ablate (.*)", walkthrough, re.MULTILINE)
    briefly = {"tune": ["budget=4", "train.epochs=8"]}
    words = [shlex.split(command) for command in commands]
    seen, tuned, again = (ablate(name, *rest, *briefly.get(name, []), small=False).out for name, *rest in words)

    assert "16 kHz" in seen
    assert "as if no two had the same speaker" not in " ".join(seen.split())
    assert again.splitlines()[1] in tuned
    torch.manual_seed(0)
    found = run_examples("docs/tune.md")
    assert found["predictions"].tolist() == [0] * 24 + [1] * 8


def test_every_link_of_the_manual_leads_to_a_file_and_a_heading():
    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if anchor else []
            anchors = {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
            if not target.exists() or anchor not in {"", *anchors}:
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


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
