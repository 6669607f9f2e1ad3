"""Which pairs cancel, overlap or stack, in every condition."""

import math
from collections.abc import Iterator

from ablate.analysis.arms import group_of
from ablate.analysis.verdicts import Analysis, Pair
from ablate.report.document import Block, Bullets, Cell, Grid, Note
from ablate.report.study import Study

ORDER = ("cancels", "overlaps", "synergy", "offsets", "stacks", "unclear")
VERBS = {"cancels": "cancel", "overlaps": "overlap", "synergy": "have synergy", "offsets": "offset", "stacks": "stack"}
MOST_BELOW_ANSWER = 4
MOST_IN_MATRIX = 12  # candidates


def summary(study: Study) -> Iterator[Bullets]:
    found = study.found
    if not (pairs := found.analyses[found.target].pairs):
        return
    notes = _sentences(study)
    if len(notes) > MOST_BELOW_ANSWER + 1:
        notes[MOST_BELOW_ANSWER:] = [Note(f"{len(notes) - MOST_BELOW_ANSWER:,} more are in the report, under Pairs.")]
    clear = {_name(pair) for _, pair in _clear(study)}
    if rest := len(pairs) - len(clear):
        which = f"The {'other ' if clear else ''}{f'{rest:,} pairs are' if rest > 1 else 'pair is'}"
        notes.append(Note(f"{which} unclear{' in every condition' if len(found.analyses) > 1 else ''}."))
    yield Bullets(f"How pairs work together{' (exploratory)' if found.comparison.pair_caveat else ''}:", notes)


def section(study: Study) -> Iterator[Block]:
    found = study.found
    if not found.analyses[found.target].pairs:
        return
    yield Note(
        "Two augmentations overlap if together they gain less than the sum of their own gains, and cancel if they also "
        "score below the better one alone. If they gain more than the sum they have synergy, unless using both is "
        "still a loss: then one only offsets some of the other's harm. They stack if they beat the better one alone."
    )
    if found.comparison.pair_caveat:
        yield Note(found.comparison.pair_caveat, "These pairs are exploratory.")
    if notes := _sentences(study):
        yield Bullets("The clear pairs:", notes)
    yield from (_matrix(study, condition, analysis) for condition, analysis in found.analyses.items())
    yield from _what_would_settle(study)


def _name(pair: Pair) -> str:
    return f"{pair.first}+{pair.second}"


def _in_order(analysis: Analysis) -> list[Pair]:
    return sorted(analysis.pairs, key=lambda p: (ORDER.index(p.verdict), math.isnan(p.excess) or -abs(p.excess)))


def _clear(study: Study) -> list[tuple[str, Pair]]:
    """The pairs with a verdict, each with its condition. Those that cancel come first."""
    every = [(condition, pair) for condition, analysis in study.found.analyses.items() for pair in _in_order(analysis)]
    return sorted((each for each in every if each[1].verdict in VERBS), key=lambda each: ORDER.index(each[1].verdict))


def _better(analysis: Analysis, pair: Pair) -> str:
    gains = {effect.arm: effect.gain for effect in analysis.gains if effect.arm in (pair.first, pair.second)}
    return f"{max(gains, key=gains.__getitem__) if len(gains) == 2 else 'the better one'} alone"


def _sentences(study: Study) -> list[Note]:
    found, units, notes = study.found, study.units, []
    for condition, pair in _clear(study):
        better, added = _better(found.analyses[condition], pair), units.size(pair.added)
        if pair.verdict == "stacks":
            text = f"together they gain {added} more than {better} ({units.interval(pair.added_low, pair.added_high)})."
        else:
            text = f"together they gain {units.size(pair.excess)} {'more' if pair.excess > 0 else 'less'} than their "
            text += f"sum ({units.interval(pair.low, pair.high)}). Using both is "
            if pair.added_low > 0:
                text += f"{'still ' if pair.excess < 0 else ''}{added} better than {better}."
            elif pair.added_high < 0:
                text += f"{'still ' if pair.excess > 0 else ''}{added} worse than {better}."
            else:
                text += f"not clearly better than {better}."
        where = f" in the {condition} condition" if len(found.analyses) > 1 else ""
        notes.append(Note(text, f"{pair.first} and {pair.second} {VERBS[pair.verdict]}{where}:", verdict=pair.verdict))
    return notes


def _matrix(study: Study, condition: str, analysis: Analysis) -> Grid:
    """Every condition's has the same rows and columns: the candidates of the clearest pairs on the target."""
    found, units = study.found, study.units
    ordered = [name for pair in _in_order(found.analyses[found.target]) for name in (pair.first, pair.second)]
    names = sorted(list(dict.fromkeys(ordered))[:MOST_IN_MATRIX], key=lambda name: (-ordered.count(name), name))
    by_parts = {frozenset((pair.first, pair.second)): pair for pair in analysis.pairs}

    def cell(row: str, column: str) -> Cell:
        pair = by_parts.get(frozenset((row, column))) if names.index(row) < names.index(column) else None
        clear = pair.verdict if pair and pair.verdict != "unclear" else ""
        return Cell(units.gain(pair.excess), clear, clear) if pair else Cell()

    cells = {row: [cell(row, column) for column in names[1:]] for row in names}
    rows: list[list[Cell | str]] = [[row, *each] for row, each in cells.items() if any(cell.text for cell in each)]
    unclear = [pair for pair in analysis.pairs if pair.verdict == "unclear"]
    reaches = [max(pair.high, -pair.low) for pair in unclear if not pair.why]
    sentences = [f"No interval where {why}." for why in dict.fromkeys(pair.why for pair in unclear) if why]
    sentences += [f"An unmarked pair may still interact by up to {units.size(max(reaches))}."] if reaches else []
    sentences += ["interactions.csv has every pair."] if len(set(ordered)) > len(names) else []
    caption = f"{units.labelled(f'The gain beyond the sum in the {condition} condition')}:"
    return Grid(["", *names[1:]], rows, caption=caption, footnote=" ".join(sentences), is_matrix=True)


def _what_would_settle(study: Study) -> Iterator[Note]:
    found, lead = study.found, "To settle more pairs:"
    if not any(pair.verdict == "unclear" and not pair.why for each in found.analyses.values() for pair in each.pairs):
        return
    if found.comparison.fitted or not study.recipe_path:
        seeds = 4 * max(effect.seeds for effect in found.ranked)
        text = f"{seeds} seeds would halve what can be missed, as far as the held-out data agrees."
        yield Note(text, lead, study.rerun("seeds", seeds))
    elif len(set(map(group_of, found.candidates))) == len(found.candidates):
        text = f"a factorial measures each more sharply: add {study.option('design', 'factorial')}."
        yield Note(text, lead, study.rerun("design", "factorial"))
    else:
        text = f"add {study.option('design', 'factorial')}, and keep one alternative of each augmentation."
        yield Note(text, lead)
