from dataclasses import replace

import pandas as pd
import pytest

from ablate import designs, report

FEW = {"train": 3, "valid": 1, "test": 2}


def answer(study):
    return " ".join(report.build(study).text.split())


def test_verdicts_on_few_speakers_say_so_and_point_to_folds(study):
    built = report.build(replace(study, groups=FEW, test_uses=3))
    for text in (" ".join(built.text.split()), built.files["report.md"]):
        assert "over the baseline, on these speakers:" in text
        assert "try folds=4" in text
        assert "on these speakers: the test split has only 2," in text
        assert "This test split has been used 3 times" in text


@pytest.mark.parametrize("groups", [{}, {"valid": 8, "test": 8}, {"valid": 0, "test": 0}])
def test_enough_or_unknown_speakers_get_no_such_words(study, groups):
    assert "on these" not in answer(replace(study, groups=groups, examples={}))


def test_folds_free_the_search_of_its_speakers_but_not_the_confirmation(simulate, tmp_path):
    study = simulate(designs.Singles(), question={"folds": 4}, groups=FEW, group_word="groups", examples={})
    built = report.build(study)
    assert " ".join(built.text.split()).count("on these groups") == 1
    assert "across 4 folds" in " ".join(built.text.split())
    unrotated = replace(study.conclusion.analysis, criteria=replace(study.conclusion.analysis.criteria, folds=1))
    plain = report.build(replace(study, conclusion=replace(study.conclusion, analysis=unrotated)))
    pd.testing.assert_frame_equal(built.confirmation, plain.confirmation)

    (tmp_path / "runs.csv").write_text(built.files["runs.csv"])
    again = report.study_from_table(tmp_path / "runs.csv", "accuracy")
    pd.testing.assert_frame_equal(report.build(again).effects, built.effects)
    assert (again.groups, again.group_word) == (FEW, "groups")
