import shutil
from pathlib import Path

import pytest

from ablate import outputs
from ablate.errors import OccupiedError


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Reports as version 0.1 wrote them, with no ledger."""
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(Path(__file__).parent / "released/stored/reports-1.zip", folder)
    return folder


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != outputs.LEDGER}


def test_our_files_are_replaced_and_removed_also_after_a_move_and_new_line_endings(tmp_path):
    assert outputs.write(tmp_path / "a", {"x": "1\n", "y": b"2\n"}) == [tmp_path / "a/x", tmp_path / "a/y"]
    moved = (tmp_path / "a").rename(tmp_path / "b")
    for path in moved.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    outputs.write(moved, {"x": "3"}, remove=["x", "y", "z"])
    assert contents(moved) == {"x": "3"}


@pytest.mark.parametrize("earlier", [{}, {"recipe.yaml": "ours"}], ids=["foreign", "edited"])
def test_a_users_file_is_neither_replaced_nor_removed(tmp_path, earlier):
    outputs.write(tmp_path, earlier)
    (tmp_path / "recipe.yaml").write_text("mine")
    with pytest.raises(OccupiedError, match=r"recipe\.yaml.*move or delete it"):
        outputs.write(tmp_path, {"first": "new", "recipe.yaml": "new"})
    assert contents(tmp_path) == {"recipe.yaml": "mine"}
    outputs.write(tmp_path, {"first": "new"}, remove=["recipe.yaml"])
    assert contents(tmp_path) == {"first": "new", "recipe.yaml": "mine"}
    with pytest.raises(OccupiedError):
        outputs.check(tmp_path, ["recipe.yaml"])


def test_an_empty_or_identical_file_is_no_obstacle_but_a_folder_is(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "same").write_text("2")
    outputs.write(tmp_path, {"empty": "1", "same": "2"})
    assert contents(tmp_path) == {"empty": "1", "same": "2"}
    (tmp_path / "folder").mkdir()
    for folder, name in ((tmp_path, "folder"), (tmp_path / "same/below", "x")):
        with pytest.raises(OccupiedError):
            outputs.check(folder, [name])


def test_a_kill_between_two_files_does_not_block_the_next_write(tmp_path, monkeypatch):
    def killed_at_y(path, content, write=outputs.write_atomically):
        if path.name == "y":
            raise KeyboardInterrupt
        write(path, content)

    outputs.write(tmp_path, {"x": "1", "y": "1"})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(outputs, "write_atomically", killed_at_y)
        outputs.write(tmp_path, {"x": "2", "y": "2"})
    outputs.write(tmp_path, {"x": "3", "y": "3"})
    assert contents(tmp_path) == {"x": "3", "y": "3"}


@pytest.mark.parametrize("study", ["an4", "fsdd-factorial"])
def test_a_result_that_lost_its_ledger_is_kept_whole_beside_the_new_one(tmp_path, released, study):
    folder = shutil.copytree(released / study, tmp_path / "mine")
    (folder / "recipe.yaml").write_text("# tuned by hand")
    before = contents(folder)
    outputs.write(folder, {"report.html": "new"}, remove=before)
    assert (contents(folder), contents(tmp_path / "mine.earlier-1")) == ({"report.html": "new"}, before)


def test_a_copied_recipe_does_not_become_ours_when_a_report_lands_beside_it(tmp_path, released):
    shutil.copyfile(released / "an4/recipe.yaml", tmp_path / "recipe.yaml")
    for _ in range(2):
        outputs.write(tmp_path, {"report.html": (released / "an4/report.html").read_bytes()}, remove=["recipe.yaml"])
    assert (tmp_path / "recipe.yaml").exists()
