from functools import partial
from pathlib import Path

import pytest

from ablate import outputs
from ablate.usercode import folders
from ablate.usercode.live import digest_of


@pytest.mark.parametrize(
    "identity",
    [
        lambda: folders.digest(folders.named_in({"data": ["clips"]})),
        lambda: folders.digest(folders.named_in("clips/*/*.txt")),
        lambda: digest_of(partial(print, Path("clips"))),
    ],
    ids=["named", "matched", "in a partial"],
)
def test_a_folder_counts_by_its_files_but_not_by_our_results_in_it(tmp_path, monkeypatch, identity):
    monkeypatch.chdir(tmp_path)
    outputs.write(Path("clips"), {"preview.html": "a page"})
    outputs.write(Path("clips/exported"), {"labels.txt": "1"})
    before = identity()
    outputs.write(Path("clips/results"), {"report.html": "a report"})
    assert identity() == before
    Path("clips/exported/labels.txt").write_text("two")
    assert identity() != before
