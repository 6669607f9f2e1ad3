"""`ablate probe`: where one model breaks, or with `data=none` only what a site sounds like."""

import logging
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

from ablate import outputs
from ablate.config.script import NO_DATA
from ablate.config.spec import Spec, check_name
from ablate.data.site.matching import match_site
from ablate.errors import InputError
from ablate.experiment import names, preflight
from ablate.experiment.loop import Experiment
from ablate.experiment.plan import Plan
from ablate.experiment.publishing import RESULT_FILES
from ablate.experiment.result import StudyResult
from ablate.experiment.setup import load_setup
from ablate.report import site
from ablate.strategies.dials import rungs_of
from ablate.strategies.probing import probing

log = logging.getLogger(__name__)


def run_probe(spec: Spec) -> StudyResult:
    if spec.setup.data.target == NO_DATA:
        return _profile_site(spec)
    spec = preflight.with_site_measured(preflight.with_enough_epochs(spec))
    setup, by_group = load_setup(spec.setup), defaultdict(list)
    for part in preflight.candidates_of(spec):
        by_group[part.group].append(part)
    rungs = {group: rungs_of(parts, setup.corpus.sample_rate) for group, parts in by_group.items()}
    preflight.check_and_describe(spec, setup, [each.tests[0] for each in rungs.values()])
    plan = Plan("probe", goal=spec.goal, scales={group: each.scale for group, each in rungs.items()})
    strengths, clips = sum(len(each.tests) for each in rungs.values()), len(setup.corpus.splits["valid"])
    log.info("Scoring %d clips at %d strengths of: %s\n", clips, strengths, ", ".join(rungs))
    if spec.dry_run:
        lines = [f"  {group}: {'; '.join(scale.settings)}" for group, scale in plan.scales.items()]
        return StudyResult(names.usual_name(spec, setup, plan.kind), "\n".join(lines), site=setup.site_profile)
    most_runs = 1 + len(rungs) * (1 if spec.setup.predictor else 2)
    return Experiment(spec, plan).conduct([partial(probing, rungs)], most_runs)


def _profile_site(spec: Spec) -> StudyResult:
    """No model runs, so nothing goes to the store."""
    if not spec.setup.site or spec.setup.predictor:
        raise InputError("with data=none a probe only measures a site: give site=FOLDER and no predictor, or give data")
    check_name(name := spec.name or f"{Path(spec.setup.site).expanduser().resolve().name}-site")
    profile = match_site(spec.setup.site, None).profile
    result = StudyResult(name, site.as_text(profile), site=profile)
    if spec.dry_run:
        return result
    folder = Path("results", name)
    if (folder / "runs.csv").exists():
        raise InputError(f"{folder} holds a result that this report would replace: give another name")
    return replace(result, files=tuple(outputs.write(folder, site.page(name, profile).files(), remove=RESULT_FILES)))
