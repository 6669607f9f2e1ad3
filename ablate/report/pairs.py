"""Which pairs cancel, overlap or stack, in every condition."""

import math
from collections.abc import Iterator
from statistics import median

from ablate.analysis import Analysis, Pair, group_of
from ablate.report.document import Block, Bullets, Cell, Figure, Note, Table
from ablate.report.findings import Findings
from ablate.report.plots import Forest, Point
from ablate.report.wording import listing

ORDER = ("cancels", "overlaps", "synergy", "stacks", "unclear")
VERBS = {"cancels": "cancel", "overlaps": "overlap", "synergy": "have synergy", "stacks": "stack"}
MOST_BESIDE_ANSWER = 6
MOST_DRAWN = 30


def summary(found: Findings) -> Iterator[Bullets]:
    """For beside the answer."""
    if not found.analysis.pairs:
        return
    notes = _sentences(found)
    if len(notes) > MOST_BESIDE_ANSWER + 1:
        notes[MOST_BESIDE_ANSWER:] = [Note(f"{len(notes) - MOST_BESIDE_ANSWER:,} more are in the report, under Pairs.")]
    clear = {_name(pair) for _, pair in _clear(found)}
    if rest := len(found.analysis.pairs) - len(clear):
        which = f"The {'other ' * bool(clear)}{f'{rest:,} pairs are' if rest > 1 else 'pair is'}"
        notes.append(Note(f"{which} unclear{' in every condition' * (len(found.analyses) > 1)}."))
    yield Bullets(f"How pairs work together{' (exploratory)' * bool(found.comparison.pair_caveat)}:", notes)


def section(found: Findings) -> Iterator[Block]:
    if not found.analysis.pairs:
        return
    yield Note(
        "Two augmentations overlap if together they gain less than the sum of their own gains, and have synergy if "
        "they gain more. They cancel if they overlap and also score below the better one alone. They stack if they "
        "beat the better one alone, with no clear overlap or synergy. "
        f"A condition's {found.units.level} intervals hold all at once."
    )
    if found.comparison.pair_caveat:
        yield Note(found.comparison.pair_caveat, "These pairs are exploratory.")
    if notes := _sentences(found):
        yield Bullets("The clear pairs:", notes)
    yield from _what_would_settle(found)
    if len(found.analysis.pairs) > MOST_DRAWN:
        yield Note(f"Each plot shows {MOST_DRAWN} pairs: the clear ones, and those furthest from their sum.")
    panels = [_panel(found, condition, analysis) for condition, analysis in found.analyses.items()]
    yield Figure("pairs", "What each pair gains beyond the sum of its parts, by condition", panels)
    for condition, analysis in found.analyses.items():
        header = ["pair", "verdict", "gain beyond the sum", "gain over the better one", "why it is unclear"]
        rows = [_row(found, analysis, pair) for pair in _in_order(analysis)]
        yield Table(header, rows, folded=f"Every pair in the {condition} condition")


def _name(pair: Pair) -> str:
    return f"{pair.first}+{pair.second}"


def _in_order(analysis: Analysis) -> list[Pair]:
    return sorted(analysis.pairs, key=lambda p: (ORDER.index(p.verdict), math.isnan(p.excess) or -abs(p.excess)))


def _clear(found: Findings) -> list[tuple[str, Pair]]:
    """Each with its condition; those that cancel come first."""
    every = [(condition, pair) for condition, analysis in found.analyses.items() for pair in _in_order(analysis)]
    return sorted((each for each in every if each[1].verdict in VERBS), key=lambda each: ORDER.index(each[1].verdict))


def _better(analysis: Analysis, pair: Pair) -> str:
    gains = {effect.arm: effect.gain for effect in analysis.gains if effect.arm in (pair.first, pair.second)}
    return f"{max(gains, key=gains.__getitem__) if len(gains) == 2 else 'the better one'} alone"


def _sentences(found: Findings) -> list[Note]:
    units, notes = found.units, []
    for condition, pair in _clear(found):
        better, added = _better(found.analyses[condition], pair), units.size(pair.added)
        if pair.verdict == "stacks":
            text = f"together they gain {added} more than {better} ({units.interval(pair.added_low, pair.added_high)})."
        else:
            text = f"together they gain {units.size(pair.excess)} {'more' if pair.excess > 0 else 'less'} than their "
            text += f"sum ({units.interval(pair.low, pair.high)}). Using both is "
            if pair.added_low > 0:
                text += f"{'still ' * (pair.excess < 0)}{added} better than {better}."
            elif pair.added_high < 0:
                text += f"{'still ' * (pair.excess > 0)}{added} worse than {better}."
            else:
                text += f"not clearly better than {better}."
        where = f" in the {condition} condition" * (len(found.analyses) > 1)
        notes.append(Note(text, f"{pair.first} and {pair.second} {VERBS[pair.verdict]}{where}:", verdict=pair.verdict))
    return notes


def _what_would_settle(found: Findings) -> Iterator[Note]:
    study, units = found.study, found.units
    unclear = {name: [p for p in each.pairs if p.verdict == "unclear"] for name, each in found.analyses.items()}
    bounded = {name: [pair for pair in pairs if not pair.why] for name, pairs in unclear.items()}
    lead = "An unclear pair may still interact."
    if reasons := dict.fromkeys(pair.why for pairs in unclear.values() for pair in pairs if pair.why):
        yield Note(f"{'; '.join(reasons)}.", "Some pairs have no interval:")
    reach = {name: median(pair.high - pair.excess for pair in pairs) for name, pairs in bounded.items() if pairs}
    if not reach:
        return
    sizes = listing(f"{units.size(size)} in the {condition} condition" for condition, size in reach.items())
    text = f"These runs show a difference from the sum only if it is over about {sizes}."
    close = [(p, name) for name, pairs in bounded.items() for p in pairs if p.suggestive]
    close.sort(key=lambda each: -abs(each[0].excess) / (each[0].high - each[0].excess))
    if close:
        text = f"Nearest to a verdict: {listing(f'{_name(p)} ({name})' for p, name in close[:3])}. {text}"
    one_each = len(set(map(group_of, found.candidates))) == len(found.candidates)
    if found.comparison.fitted and found.criteria.folds > 1:
        yield Note(f"{text} More seeds help only as far as the folds agree.", lead)
    elif found.comparison.fitted or not study.trained_here:
        seeds = 4 * max(effect.seeds for effect in found.ranked)
        yield Note(f"{text} With {seeds} seeds they would show half that.", lead, study.rerun("seeds", seeds))
    else:
        text += f" A factorial measures every pair more sharply: add {study.option('design', 'factorial')}"
        text += "." if one_each else ", and keep one alternative of each augmentation."
        yield Note(text, lead, study.rerun("design", "factorial") * one_each)


def _panel(found: Findings, condition: str, analysis: Analysis) -> Forest:
    drawn = sorted(_in_order(analysis)[:MOST_DRAWN], key=lambda pair: math.isnan(pair.excess) or pair.excess)
    shown = found.units.shown_gain
    points = [Point(shown(p.excess), shown(p.low), shown(p.high), _name(p), p.verdict) for p in drawn]
    return Forest(condition, found.units.labelled("gain beyond the sum"), points)


def _row(found: Findings, analysis: Analysis, pair: Pair) -> list[Cell | str]:
    units, why = found.units, pair.why
    if pair.verdict == "unclear" and pair.added_high < 0:
        why = f"It scores below {_better(analysis, pair)}, but the other's own harm could explain that."
    elif pair.verdict == "unclear" and not why:
        why = "Both intervals hold 0."
    excess, added = (
        units.cell(pair.excess, pair.low, pair.high),
        units.cell(pair.added, pair.added_low, pair.added_high),
    )
    return [_name(pair), Cell(pair.verdict, verdict=pair.verdict), excess, added, why]
