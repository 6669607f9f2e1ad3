"""`ablate data`: load the data as a study would, and say what it is."""

from dataclasses import replace

from ablate import data
from ablate.config.call import Call
from ablate.config.composer import Composer, own_hydra
from ablate.config.reading import run_spec
from ablate.config.spec import Spec
from ablate.data.loading.problems import FlawedDataError
from ablate.errors import InputError
from ablate.experiment.caller import left_as_found
from ablate.experiment.loading import label_kind, load_corpus


def survey(call: Call) -> tuple[str, bool]:
    """The text, which ends with the command to run next, and whether a study could start on the data as it is."""
    with left_as_found(call.config_dir), own_hydra():
        return _survey(run_spec(Composer(call)))


def _survey(spec: Spec) -> tuple[str, bool]:
    if spec.setup.runs_script:
        raise InputError("ablate never sees a script's own data: give data=... in place of trainer.command")
    overrides = spec.commands.whole.removeprefix("ablate data")
    try:
        corpus = load_corpus(spec.setup)
    except FlawedDataError as error:
        if error.corpus is None:
            raise
        if error.can_skip:
            step = f"Mend those clips, or go on without them:\n  ablate tune{overrides} data.skip_bad=true"
        else:
            step = f"Mend the data, and look again:\n  ablate data{overrides}"
        return f"{data.describe(error.corpus)}\n\nNo study can start yet. {error}\n\n{step}", False

    spec.setup.task.build(corpus=corpus)  # it refuses data that it cannot score

    halves: dict[str, data.Split] = {}
    warnings, kind = [*corpus.warnings, *spec.warnings], label_kind(spec.setup)
    for name, condition in spec.setup.conditions.items():
        if condition.get("path"):
            valid, test = (
                data.build_conditions(corpus, {name: condition}, part, kind=kind)[name] for part in ("valid", "test")
            )
            halves |= {f"{name}, valid": valid, f"{name}, test": test}
            warnings += data.condition_warnings(corpus, name, valid, test)
    text = data.describe(replace(corpus, warnings=warnings), halves)
    if spec.setup.site:
        from ablate.report import site  # slow to import

        text += f"\n\n{site.as_text(data.match_site(spec.setup.site, corpus).profile)}"
    return f"{text}\n\nIf that is what you meant, find the best recipe for it:\n  ablate tune{overrides}", True
