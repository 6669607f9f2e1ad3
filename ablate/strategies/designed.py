"""A study's runs: the rounds of its design, and the arms that are trained again for longer."""

from dataclasses import replace

from ablate.analysis.arms import BASELINE
from ablate.analysis.measurements import LONGER
from ablate.designs import Design, Question
from ablate.errors import InputError
from ablate.experiment.jobs import Request
from ablate.experiment.loop import Experiment, Rounds


def designed(design: Design, question: Question, experiment: Experiment) -> Rounds:
    """Follow the design until it asks for no more, and make its pick and the baseline the finalists."""
    search, most_runs = design.start(question), design.most_runs(question)
    for number, runs in enumerate(design.rounds(search)):
        if number > most_runs:
            raise InputError(f"design={design.name} asks for more rounds than it has runs, so it may never end")
        yield [Request(experiment.plan.arm_named(run.arm), run.seed, fold=run.fold) for run in runs]
        measured = experiment.measured()
        search.scores = measured.scores()
        search.question = replace(question, higher_is_better=measured.objective.criteria.higher_is_better)
    if pick := design.pick(search):
        experiment.revise(finalists={BASELINE: BASELINE, pick: pick})


def longer(question: Question, seeds: int, experiment: Experiment) -> Rounds:
    epochs = experiment.spec.setup.train.epochs * experiment.plan.epochs_multiple
    spec, remark = experiment.spec.with_epochs(epochs), f"{epochs} epochs"
    if experiment.plan.finalists:
        yield [
            Request(
                experiment.plan.arm_named(run.arm), run.seed, LONGER, run.fold, spec=spec, role="longer", remark=remark
            )
            for run in question.runs(question.longer_arms, seeds)
        ]
