import json
import signal
from dataclasses import asdict
from unittest.mock import Mock

import pytest

from ablate.execution.worker import work
from ablate.records import RunRecord
from ablate.training.state import has_spare_core


def test_a_job_that_slurm_preempts_leaves_no_failure_and_trains_when_it_is_requeued(tmp_path):
    submitit = pytest.importorskip("submitit.core.job_environment")
    slurm = Mock(global_rank=0)
    handler = submitit.SignalHandler(slurm, Mock(), Mock(function=None, _timeout_min=720, _timeout_countdown=0))
    run = RunRecord("key", "", "", "noise", 0, "valid", "waiting", [], {}, {}, {})
    (tmp_path / "key.json").write_text(json.dumps(asdict(run)))
    outbox = Mock()

    with pytest.raises(SystemExit):
        work(lambda run: handler.checkpoint_and_try_requeue(signal.SIGUSR2), outbox, tmp_path, [], {}, 1, "key")
    slurm._requeue.assert_called_once()
    outbox.put.assert_not_called()

    work(lambda run: (run, {}), outbox, tmp_path, [], {}, 1, "key")
    outbox.put.assert_called_once_with(run, {})


@pytest.mark.parametrize(("jobs", "workers", "expected"), [(1, 1, False), (1, 2, True), (2, 2, False), (3, 4, True)])
def test_a_run_has_a_spare_core_once_fewer_jobs_are_left_than_there_are_workers(tmp_path, jobs, workers, expected):
    run, outbox = RunRecord("0", "", "", "noise", 0, "valid", "waiting", [], {}, {}, {}), Mock()
    for job in range(jobs):
        (tmp_path / f"{job}.json").write_text(json.dumps(asdict(run)))
    work(lambda run: (has_spare_core(), {}), outbox, tmp_path, [], {}, workers, "0")
    outbox.put.assert_called_once_with(expected, {})
    assert not has_spare_core()
