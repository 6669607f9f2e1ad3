import shlex

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser

from ablate.config.overrides import combinations, command_line, parse


def as_hydra_reads(override):
    return OverridesParser.create().parse_override(str(override)).value()


@pytest.mark.parametrize(
    "path",
    ["my clips", "a,b", "rate=8k", "a~b", "données/声", "2024", "1234567e8", "it's", "[old] clips", "a(1)", "x\\"],
)
def test_a_path_reaches_hydra_as_typed(path):
    assert as_hydra_reads(parse(f"data.path={path}")) == path


def test_a_pattern_keeps_its_brackets_and_commas():
    assert as_hydra_reads(parse(r"data.speaker_pattern=[_-](\w{2,8})[_-]")) == r"[_-](\w{2,8})[_-]"


def test_a_tilde_is_the_home_folder(monkeypatch):
    monkeypatch.setenv("HOME", "/home/someone")
    assert as_hydra_reads(parse("noise.source=~/noise")) == "/home/someone/noise"


def test_a_comma_makes_alternatives_only_of_paths_that_exist(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cafe").mkdir()
    (tmp_path / "street").mkdir()
    assert len(parse("noise.source=cafe,street").values) == 2
    assert as_hydra_reads(parse("noise.source=[cafe,street]")) == ["cafe", "street"]
    (tmp_path / "cafe,street").mkdir()
    assert as_hydra_reads(parse("noise.source=cafe,street")) == "cafe,street"


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("noise.snr_db=[5,15]", [[5, 15]]),
        ("noise.snr_db=[0,10],[10,25]", [[0, 10], [10, 25]]),
        ("speed.factor=0.9|1.1", ["0.9|1.1"]),
        ("speed.factor='0.9|1.1'", ["0.9|1.1"]),
        ("seed=range(0,3)", [0, 1, 2]),
    ],
)
def test_ranges_choices_and_alternatives_are_told_apart(typed, values):
    assert [as_hydra_reads(override) for (override,) in combinations([parse(typed)])] == values


def test_a_printed_command_survives_the_shell():
    overrides = ["data.path=my clips; rm x", "noise.snr_db=[5,15]", "speed.factor=0.9|1.1", "name=$HOME", "~noise.p"]
    assert shlex.split(command_line(overrides)) == overrides
