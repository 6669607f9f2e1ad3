import shutil

import pytest

from ablate.records import StudyRecord
from ablate.tracking import Store
from ablate.tracking.late import LateStore

STUDY = StudyRecord("digits", {"finished": False}, {"data": "digits"})


@pytest.fixture
def late(tmp_path):
    store = LateStore(f"sqlite:///{tmp_path}/mlflow.db")
    store.save_study(STUDY)
    return store


def test_it_is_empty_and_makes_no_file_until_it_catches_up(late):
    assert (late.study("digits"), late.newest_runs("digits", 5), late.reuse("digits", [])) == (None, [], {})
    assert not late.path.exists()
    late.catch_up()
    assert Store(late.secret_uri, create=False).study("digits") == STUDY


def test_any_other_use_makes_it_at_once(late):
    assert late.names() == ["digits"]


def test_it_opens_a_file_that_another_process_has_made_meanwhile(late, new_database):
    shutil.copy(new_database, late.path)
    assert late.study("digits") == STUDY
