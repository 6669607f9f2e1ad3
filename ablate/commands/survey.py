"""`ablate data`: load the data as a study would, and say what it is."""

from dataclasses import replace

from ablate.config.spec import Spec
from ablate.data import build_conditions, condition_warnings, describe
from ablate.data.loading.problems import FlawedDataError
from ablate.errors import InputError
from ablate.experiment.setup import load_setup


def survey(spec: Spec) -> tuple[str, bool]:
    """The text, which ends with the command to run next, and whether a study could start on the data as it is."""
    if spec.setup.runs_script:
        raise InputError("ablate never sees a script's own data: give data=... in place of trainer.command")
    overrides = spec.commands.whole.removeprefix("ablate data")
    try:
        setup = load_setup(spec.setup)
    except FlawedDataError as error:
        if error.corpus is None:
            raise
        if error.can_skip:
            step = f"Mend those clips, or go on without them:\n  ablate tune{overrides} data.skip_bad=true"
        else:
            step = f"Mend the data, and look again:\n  ablate data{overrides}"
        return f"{describe(error.corpus)}\n\nNo study can start yet. {error}\n\n{step}", False

    recorded = {name: condition for name, condition in spec.setup.conditions.items() if condition.get("path")}
    valid, test = (build_conditions(setup.corpus, recorded, part, kind=setup.kind) for part in ("valid", "test"))
    halves = {f"{name}, {part}": half[name] for name in recorded for part, half in (("valid", valid), ("test", test))}
    warnings = [each for name in recorded for each in condition_warnings(setup.corpus, name, valid[name], test[name])]
    text = describe(replace(setup.corpus, warnings=[*setup.corpus.warnings, *warnings]), halves)
    return f"{text}\n\nIf that is what you meant, find the best recipe for it:\n  ablate tune{overrides}", True
