from pathlib import Path

import numpy as np
import pytest
import soundfile

from ablate.augment import Noise
from ablate.data.conditions.division import divide_recordings


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(names, folder="sounds"):
    for number, name in enumerate(names):
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(Path(folder, name), np.random.default_rng(number).normal(0, 0.1, 80), 8000)


def sides(source):
    division = divide_recordings(source)
    return [Noise(source=side).source_files() for side in (division.training, division.held_out)]


ROOMS = ["office", "kitchen", "hall", "booth", "church", "garage"]


@pytest.mark.parametrize(
    "pattern",
    ["{room}/ch{n}.wav", "large/{room}/{n}.wav", "air_{room}_{n}.wav", "{device}_{room}_{n}.wav", "h{n}-{ROOM}.flac"],
)
def test_no_room_is_on_both_sides_and_no_file_is_lost(pattern):
    places = [(room, n, device) for room in ROOMS for n, device in enumerate(["phone", "phone", "head"])]
    write([pattern.format(room=room, ROOM=room.upper(), n=n, device=device) for room, n, device in places])
    training, held_out = sides("sounds")
    heard = [{room for room in ROOMS for file in side if room in str(file).lower()} for side in (training, held_out)]
    assert (len(training), len(held_out)) == (12, 6) and not heard[0] & heard[1]


def test_numbered_files_are_divided_one_by_one_and_alike_after_a_move():
    write([f"noise{n}.wav" for n in range(9)])
    Path("sounds/noise99.wav").write_bytes(Path("sounds/noise0.wav").read_bytes())
    before = [[file.name for file in side] for side in sides("sounds")]
    assert list(map(len, before)) == [6, 3]
    assert [[file.name for file in side] for side in sides(Path("sounds").rename("moved").absolute())] == before


def test_two_of_three_names_may_be_one_room():
    write(["office_1.wav", "phone_office_2.wav", "hall_1.wav"])
    assert sorted(sum("office" in file.name for file in side) for side in sides("sounds")) == [0, 2]


@pytest.mark.parametrize("pattern", ["{mic}/air_{room}.wav", "air_{room}_{mic}.wav"])
def test_a_wrong_guess_names_the_rooms_that_are_on_both_sides(pattern):
    write([pattern.format(room=room, mic=mic) for room in ROOMS[:3] for mic in ("front", "back", "left", "right")])
    assert "9 and 3 files. Names on both sides hold hall, kitchen, office:" in divide_recordings("sounds").in_words


def test_a_folder_does_not_bring_its_subfolder_along():
    write(["a.wav", "b.wav", "street/c.wav"])
    training, held_out = sides("sounds")
    assert len(training) + len(held_out) == 3 and not set(training) & set(held_out)


def test_each_entry_of_a_list_stays_whole():
    write([f"{room}{n}.wav" for room in ROOMS[:3] for n in range(2)])
    division = divide_recordings([f"sounds/{room}*" for room in ROOMS[:3]])
    assert sorted(division.training + division.held_out) == sorted(f"sounds/{room}*" for room in ROOMS[:3])
