import re

import pytest

from ablate import designs, report
from tests.simulated import shifted, simulate

PLANTED = {"clean": {"noise": 0.03, "reverb": 0.02, "mask": -0.1}, "noisy": {"noise": 0.2, "reverb": 0.1, "mask": 0}}


@pytest.fixture(scope="module")
def additive():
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
    built = report.build(shifted(additive, "arm == 'noise+reverb' and condition == 'noisy'", excess))
    assert re.search(f"noise and reverb {sentence}", " ".join(built.text.split()))


def test_each_condition_has_one_matrix_in_one_order_and_says_what_it_could_miss(additive):
    page = report.build(additive).files["report.md"].partition("## Pairs")[2].partition("\n## ")[0]
    headers = re.findall(r"^\| +\| .*", page, re.M)
    assert len(headers) == len(PLANTED) and len(set(headers)) == 1
    assert "add design=factorial" in page


def test_what_an_unclear_pair_could_be_is_the_far_end_of_its_interval():
    study = simulate(designs.Pairs(), {"clean": PLANTED["clean"]}, sigma=0.02)
    study = shifted(study, "arm == 'noise+reverb'", -0.02)
    ends = [abs(end) for p in study.found.analyses["clean"].pairs if p.verdict == "unclear" for end in (p.low, p.high)]
    assert f"may still interact by up to {100 * max(ends):.1f} points" in report.build(study).files["report.md"]
