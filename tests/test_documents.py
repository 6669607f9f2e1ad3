import pytest

from ablate.documents import check_size, read_yaml
from ablate.errors import InputError, MissingFileError


def nested_aliases(first, template):
    lines = [f"a{n}: &a{n} " + template % ", ".join([f"*a{n - 1}"] * 9) for n in range(1, 12)]
    return "\n".join([f"a0: &a0 {first}", *lines])


REFUSED = {
    "aliases.yaml": (nested_aliases("[x]", "[%s]"), "nested aliases"),
    "merges.yaml": (nested_aliases("{x: 1}", "{<<: [%s]}"), "nested aliases"),
    "long-text.yaml": (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 500}]", "nested aliases"),
    "list.yaml": ("&a [*a]", "holds itself"),
    "mapping.yaml": ("&a {b: *a}", "holds itself"),
    "deep.yaml": ("[" * 60 + "]" * 60, "50 levels"),
    "deeper.yaml": ("- " * 5000, "50 levels"),
    "chain.yaml": ("- &a0 []\n" + "".join(f"- &a{n + 1} [*a{n}]\n" for n in range(60)), "50 levels"),
    "deep.json": ("[" * 100_000, "50 levels"),
    "large.yaml": ("#" * 17 * 2**20, "16 MB"),
    "broken.yaml": ("a: [", "cannot be read"),
    "tag.yaml": ("a: !!bool maybe", "cannot be read"),
    "binary.yaml": ("\0", "cannot be read"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_cannot_be_used_is_refused_by_name(name, tmp_path):
    text, cause = REFUSED[name]
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name} .*{cause}"):
        read_yaml(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text", "content"),
    [
        ("a.yaml", "a: &a {x: 1}\nb: *a\nc: {<<: *a, y: 2}", {"a": {"x": 1}, "b": {"x": 1}, "c": {"x": 1, "y": 2}}),
        ("empty.yaml", "", None),
        ("a.json", '{"a": 1e-5}', {"a": 1e-5}),
    ],
)
def test_ordinary_files_and_anchors_are_read(name, text, content, tmp_path):
    (tmp_path / name).write_text(text)
    assert read_yaml(tmp_path / name) == content


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    for path in (tmp_path, tmp_path / "absent.yaml"):
        with pytest.raises(MissingFileError, match=path.name):
            read_yaml(path)


def test_python_values_have_the_same_limits():
    loop, doubled = [], ()
    loop.append({"again": loop})
    for _ in range(40):
        doubled = (doubled, doubled)
    for value, cause in [(loop, "holds itself"), (doubled, "too large"), ([0] * 1_000_001, "1,000,000 values")]:
        with pytest.raises(InputError, match=f"candidates .*{cause}"):
            check_size(value, "candidates")

    files = [f"{n}.wav" for n in range(60_000)]
    check_size({"noise": files, "reverb": files}, "a long list used twice")
