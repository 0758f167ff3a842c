"""What a headline figure hides: a model no better than a constant, and labels that it misses."""

from collections.abc import Sequence

from textcnn.data.labels import listed
from textcnn.evaluating.tally import Tally

_ALMOST_NEVER = 0.1
_FEWEST_ROWS = 10
_MOST_NAMED = 5


def cautions(tally: Tally, names: Sequence[str]) -> list[str]:
    """`names` are the labels that the model knows, which come first."""
    found = []
    accuracy, baseline = tally.accuracy, tally.baseline_accuracy
    if accuracy <= baseline < 1:
        found.append(
            f"the model ({accuracy:.1%} right) does no better than always giving the commonest "
            f"answer ({baseline:.1%}). Check --text-column and --label-column; train with "
            "--quality best, or with --balanced if the rare labels matter most"
        )
    missed = [
        f'"{name}" ({tally.recall(at):.0%} of {tally.support[at]:,} rows)'
        for at, name in enumerate(names)
        if tally.support[at] >= _FEWEST_ROWS and tally.recall(at) <= _ALMOST_NEVER
    ]
    if missed:
        more = f" and {len(missed) - _MOST_NAMED} more" * (len(missed) > _MOST_NAMED)
        found.append(
            f"almost never found: {', '.join(missed[:_MOST_NAMED])}{more}. Train with --balanced, "
            "or give a label its own threshold with `textcnn threshold --label L --recall R`"
        )
    return found


def unmeasured(tally: Tally, names: Sequence[str]) -> list[str]:
    """Say which labels the figures leave out, if any."""
    absent = [name for at, name in enumerate(names) if not tally.support[at]]
    remark = f"not measured, since none of these rows has them: {listed(absent, _MOST_NAMED)}"
    return [remark] if absent else []
