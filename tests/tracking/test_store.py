import json
import math
import random
import shutil
from dataclasses import replace

import pytest
import yaml

from ablate.errors import AblateError, InputError, MissingFileError, ServiceError
from ablate.records import StudyRecord
from ablate.tracking import Store, layout


def without_ids(record):
    return replace(record, run_id="", experiment_id="")


def test_a_run_comes_back_as_it_went_in(store, record):
    stored = store.add("digits", record(), {"draws.parquet": b"\0\1"})
    assert store.runs("digits") == [stored]
    assert without_ids(stored) == record()
    assert store.read(stored, "draws.parquet") == b"\0\1"
    assert store.link(stored).startswith(f"http://127.0.0.1:5000/#/experiments/1/runs/{stored.run_id}?")
    with pytest.raises(MissingFileError, match=r"no file examples\.npz"):
        store.read(stored, "examples.npz")


def test_a_run_is_easy_to_compare_in_mlflow(store, mlflow, record):
    stored = store.add("digits", record(split="test", name="noise+speed seed 1 (test)"), {"draws.parquet": b""})
    run = mlflow.get_run(stored.run_id)
    assert (run.info.run_name, run.info.status) == ("noise+speed seed 1 (test)", "FINISHED")
    assert run.info.end_time - run.info.start_time == 1500
    assert run.data.params == {"noise.snr_db": "[10, 25]"}
    assert run.data.metrics == {"clean/accuracy": 0.75, "noisy/accuracy": 0.5, "per_epoch/loss": 1.0, "seconds": 1.5}
    assert run.data.tags.items() >= {"arm": "noise+speed", "seed": "1", "split": "test", "env.torch": "2.9"}.items()
    assert [(m.step, m.value) for m in mlflow.get_metric_history(stored.run_id, "per_epoch/loss")] == [(1, 2), (2, 1)]
    files = {file.path for file in mlflow.list_artifacts(stored.run_id)}
    assert files == {"config.yaml", "record.json", "draws.parquet"}
    assert yaml.safe_load(store.read(stored, "config.yaml")) == {"train": {"epochs": 2}}


def test_a_10000_character_parameter_is_recoverable_whole(store, mlflow, record):
    value = random.Random(0).randbytes(5000).hex()
    stored = store.add("digits", record(params={"long": value}), {})
    assert json.loads(store.read(stored, "record.json"))["params"]["long"] == value
    assert store.runs("digits")[0].params["long"] == value
    assert mlflow.get_run(stored.run_id).data.params["long"].endswith("(whole in record.json)")


def test_keys_that_mlflow_rejects_are_made_safe_and_stay_apart(store, mlflow, record):
    keys = [f"a{character}b" for character in "+=,[]()@%_"] + ["", "..", "/a", "a//b", "x" * 300, "x" * 301]
    scores = {key: {key: 1.0} for key in keys}
    stored = store.add("digits", record(params=dict.fromkeys(keys, "\udce9\0"), scores=scores, curves={}), {})
    shown = mlflow.get_run(stored.run_id).data
    assert len(shown.params) == len(shown.metrics) - 1 == len(keys)
    assert stored.scores == scores


def test_infinity_and_nan_are_kept_but_never_shown_as_numbers(store, mlflow, record):
    stored = store.add("digits", record(curves={"loss": [1.0, math.nan, math.inf]}), {})
    assert str(store.runs("digits")[0].curves["loss"]) == "[1.0, nan, inf]"
    assert [point.value for point in mlflow.get_metric_history(stored.run_id, "per_epoch/loss")] == [1.0]


def test_more_params_and_epochs_than_one_batch_holds(store, mlflow, record):
    stored = store.add("digits", record(params={f"p{n}": n for n in range(150)}, curves={"loss": [1.0] * 1100}), {})
    assert len(mlflow.get_run(stored.run_id).data.params) == 150
    assert len(mlflow.get_metric_history(stored.run_id, "per_epoch/loss")) == 1100


@pytest.mark.parametrize("name", ['it\'s "mine" OR 1=1', "50% é/../?", "Default"])
def test_any_name_works_and_stays_apart(store, project, record, name):
    store.add("other", record("b"), {})
    store.add(name, record(arm="it's"), {"file": b"x"})
    store.save_study(StudyRecord(name, {}))
    assert [run.key for run in store.runs(name)] == ["a"]
    assert store.study(name).name == name
    assert set(store.names()) == {"other", name}
    assert [path.name for path in project.parent.iterdir()] == [project.name]
    assert len(list(project.glob("mlartifacts/*/*/artifacts/file"))) == 1


def test_a_retried_run_replaces_its_failure_and_a_finished_one_stays(store, mlflow, record):
    store.add("digits", record(status="failed", error="first"), {})
    store.add("digits", record(status="failed", error="second"), {})
    assert [run.error for run in store.runs("digits")] == ["second"]
    assert store.reuse("digits", [record("a")]) == {}
    finished = store.add("digits", record(), {})
    assert store.add("digits", record(status="failed"), {}) == store.add("digits", record(seconds=9), {}) == finished
    assert [run.info.run_id for run in mlflow.search_runs([finished.experiment_id])] == [finished.run_id]


def test_runs_from_another_experiment_are_copied_under_the_wanted_name(store, record):
    store.add("first", record("a"), {"draws.parquet": b"draws"})
    store.add("first", record("b", status="failed"), {})
    store.add("second", record("c"), {})
    arms = {"a": "noise:white", "b": "gain", "c": "renamed", "d": "pitch"}
    found = store.reuse("second", [record(key, arm=arm, status="failed", scores={}) for key, arm in arms.items()])
    assert {key: run.arm for key, run in found.items()} == {"a": "noise:white", "c": "renamed"}
    assert store.runs("second") == [found["c"], found["a"]]
    assert found["c"].scores == record().scores
    assert store.read(found["a"], "draws.parquet") == b"draws"
    assert json.loads(store.read(found["a"], "record.json"))["arm"] == "noise:white"
    assert store.runs("first")[0].arm == "noise+speed"


def test_a_study_is_one_run_updated_in_place(store, mlflow, project):
    assert store.study("digits") is None
    store.save_study(StudyRecord("digits", {"long": random.Random(0).randbytes(9000).hex()}))
    (project / "report.html").write_text("done")
    study = StudyRecord("digits", {"seeds": 5}, {"gain": "+2 points"})
    store.save_study(study, [project / "report.html"])
    assert store.studies() == [study] == [store.study("digits")]
    assert store.runs("digits") == []
    (run,) = mlflow.search_runs(["1"])
    assert (run.info.run_name, run.data.tags["study.gain"]) == ("report", "+2 points")
    assert [file.path for file in mlflow.list_artifacts(run.info.run_id)] == ["report.html"]


def test_reports_from_several_folders_are_all_kept_and_replace_the_earlier_ones(store, project):
    def saved(*names):
        for name in names:
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(name)
        store.save_study(StudyRecord("grid", {}), [project / name for name in names])
        (folder,) = project.glob("mlartifacts/*/*/artifacts")
        return {str(path.relative_to(folder)): path.is_file() and path.read_text() for path in folder.rglob("*")}

    one, three = "grid@train.epochs=1", "grid@train.epochs=3"
    assert saved("grid/report.md") == saved() == {"report.md": "grid/report.md"}
    assert f"{one}/recipe.yaml" in saved(f"{one}/report.md", f"{one}/recipe.yaml", f"{three}/report.md")
    both = [f"{one}/report.md", f"{three}/report.md"]
    assert saved(*both) == {one: False, three: False} | {name: name for name in both}
    alike = ["a/same/report.md", "b/same/report.md", "x?/report.md", "x#/report.md"]
    assert sorted(filter(None, saved(*alike).values())) == sorted(alike)
    assert saved("grid/report.md") == {"report.md": "grid/report.md"}


def test_a_runs_name_follows_what_it_was_last_asked_as(store, mlflow, record):
    stored = store.add("grid", record(name="first"), {})

    def name_after(**changes):
        store.reuse("grid", [record(**changes)])
        return mlflow.get_run(stored.run_id).info.run_name

    assert mlflow.get_run(stored.run_id).info.run_name == "first"
    assert name_after(name="noise seed 1 (url=s3://a:secret@b)") == "noise seed 1 (url=s3://b)"
    long = {name_after(name="a" * 300 + end) for end in "12"}
    assert len(long) == 2
    assert max(map(len, long)) <= 250


def test_uses_of_a_test_split_are_counted_once_each_even_after_they_are_deleted(store, mlflow, record):
    def look(name, keys, test_split="digits", split="test"):
        store.note_test_use(name, [record(key, split=split, about={"test_split": test_split}) for key in keys])
        return store.test_uses("digits")

    assert [
        look("first", "ab"),
        look("again", "ba"),
        look("first", "c", "other"),
        look("first", "d", split="valid"),
    ] == [1] * 4
    assert look("second", "ac") == 2
    mlflow.delete_experiment(store.experiment_ids()["second"])
    assert store.test_uses("digits") == 2


def test_reusing_runs_reads_only_those_that_are_asked_for(store, record, monkeypatch):
    for key in "abcdef":
        store.add("first" if key < "d" else "second", record(key), {})
    read, search = set(), store._client.search

    def noting(*arguments):
        read.update(run.data.tags[layout.KEY] for run in search(*arguments))
        return search(*arguments)

    monkeypatch.setattr(store._client, "search", noting)
    assert set(store.reuse("first", [record(key) for key in "adz"])) == read == {"a", "d"}


def test_a_deleted_experiment_frees_its_name_and_its_runs_stay_deleted(store, mlflow, record):
    for key in "abc":
        stored = store.add("digits", record(key), {})
        assert store.runs("digits") == [stored]
        mlflow.delete_experiment(stored.experiment_id)
        assert store.runs("digits") == store.names() == []
    assert store.reuse("digits", [record("a")]) == {}


def test_other_peoples_experiments_and_runs_are_left_alone(store, mlflow, record, tmp_path):
    experiment = mlflow.create_experiment("theirs", (tmp_path / "theirs").as_uri())
    theirs = mlflow.create_run(experiment).info.run_id
    assert store.names() == store.runs("theirs") == []
    store.add("theirs", record(), {})
    assert len(Store().runs("theirs")) == 1
    assert mlflow.get_run(theirs).info.lifecycle_stage == "active"
    assert mlflow.get_run(theirs).info.artifact_uri.startswith((tmp_path / "theirs").as_uri())


def test_runs_are_listed_across_pages(store, record, monkeypatch):
    monkeypatch.setattr("ablate.tracking.client.PAGE", 2)
    for key in "abcde":
        store.add("digits", record(key), {})
    assert [run.key for run in store.runs("digits")] == list("abcde")


def test_a_moved_project_keeps_its_files_and_never_recreates_the_old_folder(store, project, record, monkeypatch):
    old = store.add("digits", record("a"), {"file": b"old"})
    monkeypatch.chdir(project.rename(project.with_name("moved ü")))
    moved = Store()
    new = moved.add("digits", record("b"), {"file": b"new"})
    assert (moved.read(old, "file"), moved.read(new, "file")) == (b"old", b"new")
    assert not project.exists()


def test_a_copied_project_leaves_the_original_alone(store, project, record, monkeypatch):
    store.add("digits", record("a"), {})
    before = sorted(project.rglob("*"))
    monkeypatch.chdir(shutil.copytree(project, project.with_name("copy")))
    Store().add("digits", record("b"), {})
    assert sorted(project.rglob("*")) == before


def test_a_path_may_be_typed_as_it_is_or_percent_encoded(store, project, monkeypatch):
    encoded = project.as_uri().removeprefix("file://")
    monkeypatch.setenv("HOME", str(project))
    for folder in (project, encoded, "~", "."):
        for options in ("", "?timeout=30"):
            monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder}/mlflow.db{options}")
            assert Store(create=False).location == str(project / "mlflow.db")


def test_stores_that_cannot_be_used_are_refused_in_one_line(project):
    with pytest.raises(MissingFileError, match="no store at"):
        Store("sqlite:///absent.db", create=False)
    for plain_path in ("mlruns", "file:///tmp/mlruns"):
        with pytest.raises(InputError, match=r"sqlite:///mlflow\.db"):
            Store(plain_path)
    (project / "notes.db").write_text("not a database, and worth keeping")
    with pytest.raises(ServiceError, match=r"^The store at .* cannot be used: .*not a database$"):
        Store("sqlite:///notes.db")
    assert sorted(path.name for path in project.iterdir()) == ["mlartifacts", "mlflow.db", "notes.db"]


@pytest.mark.parametrize("uri", [5, ["a"], "sqlite://a.db", "sqlite:///.", "http://[", "postgresql://localhost:x/db"])
def test_a_uri_that_makes_no_sense_is_our_error(project, uri):
    with pytest.raises(AblateError, match="URI"):
        Store(uri)


@pytest.mark.parametrize("seconds", ["5 min", "nan", "-1"])
def test_a_patience_that_is_no_time_is_refused(project, monkeypatch, seconds):
    monkeypatch.setenv("ABLATE_STORE_PATIENCE", seconds)
    with pytest.raises(InputError, match=f"ABLATE_STORE_PATIENCE is '{seconds}'"):
        Store()


def test_a_newer_format_is_refused(store, record, monkeypatch):
    store.add("old experiment", record("a"), {})
    with monkeypatch.context() as later:
        later.setattr(layout, "FORMAT", 99)
        later.setattr("ablate.tracking.client.FORMAT", 99)
        later.setattr("ablate.tracking.formats.FORMAT", 99)
        store.add("old experiment", record("b"), {})
        store.save_study(StudyRecord("new experiment", {}))
    with pytest.raises(ValueError, match=r"format 99.*upgrade ablate"):
        store.runs("old experiment")
    with pytest.raises(ValueError, match=r"format 99.*upgrade ablate"):
        store.add("new experiment", record(), {})
