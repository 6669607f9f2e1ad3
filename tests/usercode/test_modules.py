import importlib
import sys

import pytest

from ablate.errors import InputError, MissingModuleError
from ablate.usercode.modules import locate, source_digests


@pytest.fixture
def write(working_folder, monkeypatch):
    monkeypatch.syspath_prepend(working_folder)

    def write(file, text):
        (working_folder / file).parent.mkdir(parents=True, exist_ok=True)
        (working_folder / file).write_text(text)
        importlib.invalidate_caches()

    return write


def test_the_users_code_counts_with_all_of_their_own_that_it_imports(write):
    write("their/__init__.py", "")
    write("their/parts/layers.py", "WIDTH = 1")
    write("their/model.py", "import json, numpy\ndef build():\n    from .parts.layers import WIDTH")
    first = source_digests("their.model.build")
    assert len(first) == 2
    write("their/notes.py", "unused = True")
    assert source_digests("their.model.build") == first
    write("their/parts/layers.py", "WIDTH = 2")
    assert source_digests("their.model.build") != first


def test_a_files_place_comments_docstrings_and_layout_do_not_count(write):
    write("here.py", "def build(width=(1, 2)):\n    return width")
    write("moved/there.py", '"""Mine."""\n\n\ndef build(width=(1,\n 2)):\n    """Doc."""\n    return width  # why')
    assert source_digests("here.build") == source_digests("moved.there.build")


def test_fingerprints_import_nothing(write):
    write("large/__init__.py", "raise SystemExit('imported')")
    write("large/old.py", "print 'not even Python 3'")
    write("small.py", "def unused():\n    import large.old\n    from ... import nothing")
    assert len(source_digests("small.unused")) == 3
    assert not {"large", "small"} & set(sys.modules)
    with pytest.raises(MissingModuleError, match="imported"):
        locate("large.old.Encoder")


def test_a_class_from_a_large_library_is_not_followed_through_all_of_it():
    assert 0 < len(source_digests("torch.nn.modules.rnn.GRU")) < 100


def test_code_that_was_edited_after_its_import_is_refused_until_it_is_reloaded(write):
    write("edited.py", "def width():\n    return 1")
    locate("edited.width")
    first = source_digests("edited.width")
    write("edited.py", "def width():\n    return 200")
    with pytest.raises(InputError, match="reload"):
        source_digests("edited.width")
    importlib.reload(sys.modules["edited"])
    assert source_digests("edited.width") != first
