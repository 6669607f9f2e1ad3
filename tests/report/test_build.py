import html
import re
from dataclasses import replace

import pytest

from ablate import designs, report
from ablate.errors import OccupiedError
from ablate.report.document import Clip


@pytest.fixture(scope="module")
def built(study):
    return report.build(study)


def test_writing_gives_the_files_that_were_built_and_spares_the_users(study, built, tmp_path):
    assert {path.name: path.read_text() for path in report.write(study, tmp_path).files} == built.files
    assert set(built.files) < set(report.FILE_NAMES)
    (tmp_path / "report.md").write_text("my notes")
    with pytest.raises(OccupiedError):
        report.write(study, tmp_path)


def test_the_confirmation_table_agrees_with_the_answer(built, simulate):
    assert built.confirmation["condition"].tolist() == ["clean", "noisy"]
    row = built.confirmation.iloc[0]
    assert f"from {row.baseline:.1%} to {row.recipe:.1%}" in " ".join(built.text.split())
    assert built.gain == f"accuracy {100 * row.gain:+.1f} points ({100 * row.low:+.1f} to {100 * row.high:+.1f}), helps"
    none = report.build(simulate(designs.Singles(), {"clean": {"=pitch": -0.07}}))
    assert none.confirmation.empty and list(none.confirmation) == list(built.confirmation)
    assert none.effects["arm"].tolist() == ["=pitch"]


def test_latex_has_both_tables_and_keeps_names_as_text(simulate):
    latex = report.build(simulate(designs.Singles(), {"clean": {"a_b&50%\\é音": 0.06, "pitch": -0.07}})).to_latex()
    assert re.search(r"clean & pitch & \$-\$\d\.\d & \$-\$\d\.\d to \$-\$\d\.\d & hurts \\\\", latex)
    assert r"clean & a\_b\&50\%\textbackslash{}é(U+97F3) & +" in latex
    assert latex.count(r"\bottomrule") == 2
    assert latex.replace("é", "").isascii()


def test_a_notebook_gets_the_page_inside_a_frame(built):
    [page] = re.fullmatch(r'<iframe [^<>]*srcdoc="([^"<>]*)"></iframe>', built.notebook_html()).groups()
    assert "<h1>digits</h1>" in html.unescape(page)


def test_a_report_holds_audio_only_on_request(study, built):
    page = report.build(study, lambda arm: [Clip("<a>.wav", arm, b"before", b"after")]).files["report.html"]
    assert page.count('src="data:audio/wav;base64,') == 2 and f"&lt;a&gt;.wav:</strong> {built.recipe}" in page
    assert "data:audio" not in built.files["report.html"]


def test_a_study_from_python_is_offered_no_shell_command(study):
    call = "ablate.study(model=Mine)"
    built = report.build(replace(study, command=call, study_command="", train_commands={}))
    page = built.files["report.md"]
    assert not re.search(r"```sh|ablate (study|train|ui)|--(target|scale)|:\n\n\*\*", page + built.text)
    for words in (f"```python\n{call}", 'target="noisy"', "on validation", "Compose.load(", '{"longer.arms": '):
        assert words in page
