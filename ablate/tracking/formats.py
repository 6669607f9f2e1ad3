"""Every format in which a release has stored its records. No other module knows of an older one."""

import re
from typing import Any

from ablate.directions import usual_direction
from ablate.errors import InputError
from ablate.records import FORMAT

Stored = dict[str, Any]

# By the start of a stored `_target_`. A transform's module never mattered: each has its name in the package too.
MOVED = {
    r"ablate\.tasks\.(encoder\.)?(?=ConvEncoder$)": "ablate.models.",
    r"ablate\.augment\.([a-z_]+\.)+(?=[A-Z])": "ablate.augment.",
    r"ablate\.data\.none\.": "ablate.data.",
}


def check(version: int) -> None:
    if version > FORMAT:
        raise InputError(f"These runs are stored in format {version}, and this ablate reads {FORMAT}: upgrade ablate.")


def upgraded(stored: Stored) -> Stored:
    """The fields of a stored run or study, as today's records have them."""
    check(version := stored.pop("format"))
    if version == 1:
        stored = _with_todays_targets(stored)
        return stored | {"plan": _plan_of_1(stored["plan"])} if "plan" in stored else _run_of_1(stored)
    return stored


def _run_of_1(run: Stored) -> Stored:
    config, about = dict(run["config"]), run.get("about", {})
    fold, folds = config.pop("fold", None), config.pop("folds", 1)
    config |= _rules_of_1(config)
    ending = " (test)" if run["split"] == "test" else f" ({about['longer']} epochs)" if "longer" in about else ""
    return {key: value for key, value in run.items() if key != "words"} | {
        "name": f"{run['arm'][:200]} seed {run['seed']}{ending}",
        "fold": fold,
        "folds": folds,
        "config": config,
        "parts": list(map(_part_of_1, run["parts"])),
        "overrides": run.get("words", ""),
        "about": about and _about_of_1(about, run),
    }


def _rules_of_1(config: Stored) -> Stored:
    """The sections whose clips were split, with the rules that split them then."""
    sections = {}
    if re.fullmatch(r"ablate\..*\.load_(files|soundscapes)", config.get("data", {}).get("_target_", "")):
        sections["data"] = config["data"] | {"rules": 1}
    if conditions := config.get("conditions"):
        recorded = {name: each | {"rules": 1} for name, each in conditions.items() if each and each.get("path")}
        sections["conditions"] = conditions | recorded
    return sections


def _about_of_1(about: Stored, run: Stored) -> Stored:
    is_script, doubts = "placeholders" in about, {}
    if is_script:
        doubts = {f"no {name}": "" for name in ("seed", "split") if name not in about["placeholders"]}
        # Format 1 guessed a direction from a part of the name.
        guessed = [name for name in run["higher_is_better"] if usual_direction(name) is None]
        if guessed := [name for name in guessed if name not in about["directions"]]:
            doubts["guessed direction"] = ", ".join(guessed)
            about = about | {
                "directions": about["directions"] | {name: run["higher_is_better"][name] for name in guessed}
            }
    added = {
        "directions": {},
        "units": {},
        "class_metric": "F1",
        "groups": {},
        "group_word": "groups",
        "test_split": "",
    }
    kept = {key: value for key, value in about.items() if key not in ("trivial", "placeholders", "longer", "variant")}
    return (
        added
        | kept
        | {
            "chance": about["trivial"],
            "groups": {} if about["synthetic"] else about.get("groups", {}),
            "unread": ["data", "task", "model", "train", "features", "conditions"] if is_script else [],
            "doubts": doubts | ({"synthetic": ""} if about["synthetic"] else {}),
            "arm_doubts": {},
        }
    )


def _part_of_1(part: Stored) -> Stored:
    return {key: value for key, value in part.items() if key != "words"} | {"overrides": part.get("words", [])}


def _plan_of_1(plan: Stored) -> Stored:
    if not plan:
        return plan
    question = {"seeds": None, "margin": None, "level": 0.95, "scale": "points", "folds": 1} | plan["question"]
    tune, folds = plan.get("tune"), question["folds"]
    runs = [
        entry
        | {"split": "test" if entry["phase"] == "confirm" else "valid"}
        | {"fold": entry["seed"] % folds if folds > 1 and entry["phase"] != "confirm" else None}
        for entry in plan["runs"]
    ]
    looks = len({count + -count % folds for count in (3, 5, 10)}) if question["seeds"] == "auto" else 1
    tested = dict.fromkeys(entry["arm"] for entry in runs if entry["phase"] == "confirm")
    today: Stored = {key: plan[key] for key in ("command", "follow_up", "design", "epochs_multiple", "finished")} | {
        "kind": "study" if plan["design"] else "sweep",
        "goal": {key: question[key] for key in ("margin", "level", "scale")}
        | {
            "metric": plan["metric"],
            "weights": "first" if plan["target"] == "clean" else {plan["target"]: 1.0},
            "looks": looks,
        },
        "folds": folds,
        "candidates": {name: _part_of_1(part) for name, part in plan["candidates"].items()},
        "finalists": {arm: arm for arm in tested},
        "runs": runs,
    }
    return today | _tune_of_1(tune, today["goal"]) if tune else today


def _tune_of_1(tune: Stored, goal: Stored) -> Stored:
    ladders = tune["ladders"]

    def arm(levels: Stored) -> str:
        names = (ladders[group]["rungs"][level - 1]["name"] for group, level in levels.items() if level)
        return "+".join(sorted(names)) or "baseline"

    default = arm({group: ladder["default"] for group, ladder in ladders.items()})
    rungs = [rung for ladder in ladders.values() for rung in ladder["rungs"]]
    return {
        "kind": "confirmation" if tune["confirms"] else "tune",
        "goal": goal | {"weights": tune["weights"] or "all", "guards": tune["guards"]},
        "candidates": {rung["name"]: _part_of_1(rung["part"]) for rung in rungs},
        "in_words": {rung["name"]: rung["in_words"] for rung in rungs},
        "ladders": {
            group: {**ladder, "rungs": [rung["name"] for rung in ladder["rungs"]]} for group, ladder in ladders.items()
        },
        "finalists": {}
        if tune["recipe"] is None
        else {"baseline": "baseline", "default": default, "recipe": arm(tune["recipe"])},
        "pilot": tune.get("pilot"),
        "origin": {key: tune[key] for key in ("preset", "config_dir", "base", "confirms", "changes")}
        | {"overrides": tune["words"]},
    }


def _with_todays_targets(node: Any) -> Any:
    """A stored record in which each `_target_` names its class as it is called today."""
    if isinstance(node, list):
        return [_with_todays_targets(item) for item in node]
    if not isinstance(node, dict):
        return node
    renamed = {key: _with_todays_targets(value) for key, value in node.items()}
    for old, new in MOVED.items() if isinstance(node.get("_target_"), str) else ():
        renamed["_target_"] = re.sub(f"^{old}", new, renamed["_target_"])
    return renamed
