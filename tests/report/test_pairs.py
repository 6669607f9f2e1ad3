import re
from dataclasses import replace

import pytest

from ablate import designs, report

PLANTED = {"clean": {"noise": 0.03, "reverb": 0.02, "mask": -0.1}, "noisy": {"noise": 0.2, "reverb": 0.1, "mask": 0}}


@pytest.fixture(scope="module")
def additive(simulate):
    return simulate(designs.Pairs(), PLANTED, sigma=0.0002)


@pytest.mark.parametrize(
    ("excess", "sentence"),
    [
        (-0.15, "cancel in the noisy condition: together they gain 15.0 points less .* is 5.0 points worse than noise"),
        (-0.1, "overlap in the noisy condition: together they gain 10.0 points less .* not clearly better than noise"),
        (-0.04, "overlap in the noisy condition: .* is still 6.0 points better than noise alone"),
        (0.05, "have synergy in the noisy condition: together they gain 5.0 points more than their sum"),
        (0, "stack in the noisy condition: together they gain 10.0 points more than noise alone"),
    ],
)
def test_a_clear_pair_gets_a_sentence_also_outside_the_target(additive, excess, sentence):
    runs = additive.runs
    both = runs.eval("arm == 'noise+reverb' and condition == 'noisy' and phase == 'search'")
    built = report.build(replace(additive, runs=runs.assign(accuracy=runs["accuracy"] + excess * both)))
    assert re.search(f"noise and reverb {sentence}", " ".join(built.text.split()))


def test_an_unclear_pair_whose_interval_excludes_zero_says_why_and_what_would_settle_it(additive):
    page = report.build(additive).files["report.md"]
    rows = re.findall(r"^\| mask\+noise \| unclear \| .* \| −10.0 \(−\S+ to −\S+\) \| (.*) \|$", page, re.M)
    assert rows == ["It scores below noise alone, but the other's own harm could explain that."]
    assert all(f"Every pair in the {condition} condition" in page for condition in PLANTED)
    assert re.search(r"only if it is over about \S+ points in the clean condition.*add design=factorial", page)
