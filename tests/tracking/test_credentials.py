import pytest

from ablate.records import StudyRecord
from ablate.tracking import Store
from ablate.tracking.credentials import redact


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("https://ann:hunter2@host:5000/x", "https://host:5000/x"),
        ("https://hunter2@host", "https://host"),
        ("postgresql+psycopg2://ann:hun@t/er#2@host/db", "postgresql+psycopg2://host/db"),
        ("mysql://host/db?user=ann&password=hunter2&ssl=1", "mysql://host/db?user=ann&password=***&ssl=1"),
        ("to http://a:b@one and http://c:d@two failed", "to http://one and http://two failed"),
        ("sqlite:////home/ann@lab/mlflow.db", "sqlite:////home/ann@lab/mlflow.db"),
        ("s3://bucket/take@2 by ann@lab", "s3://bucket/take@2 by ann@lab"),
    ],
)
def test_credentials_are_removed_and_the_rest_is_kept(text, clean):
    assert redact(text) == clean


def test_credentials_in_a_record_are_never_stored(store, project, record):
    uri = "https://ann:hunter2@host"
    run = store.add("digits", record(params={"uri": [uri]}, config={"a": {"uri": uri}}, error=f"{uri} failed"), {})
    store.save_study(StudyRecord("digits", {"command": uri}, {"data": uri}))
    assert (run.params, run.error) == ({"uri": ["https://host"]}, "https://host failed")
    assert store.study("digits").plan == {"command": "https://host"}
    assert not [path for path in project.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]


def test_a_password_that_would_be_read_as_a_path_is_refused_unseen():
    with pytest.raises(ValueError, match="MLFLOW_TRACKING_PASSWORD") as refusal:
        Store("http://localhost:1/hunter2@localhost")
    assert "hunter2" not in str(refusal.value)
