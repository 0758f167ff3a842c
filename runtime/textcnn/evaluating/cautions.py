"""What a headline figure hides: a model no better than a constant, and labels that it misses."""

from collections.abc import Sequence

from textcnn.evaluating import metrics
from textcnn.sequences import Flags, Floats

_ALMOST_NEVER = 0.1
_FEWEST_ROWS = 10
_MOST_NAMED = 5


def cautions(
    *, chosen: Flags, truth: Flags, names: Sequence[str], weights: Floats | None = None
) -> list[str]:
    """`names` are the labels that the model knows, which come first."""
    found = []
    accuracy = metrics.accuracy(chosen, truth, weights)
    baseline = metrics.baseline_accuracy(truth, weights)
    if accuracy <= baseline < 1:
        found.append(
            f"the model ({accuracy:.1%} right) does no better than always giving the commonest "
            f"answer ({baseline:.1%}). Check --text-column and --label-column; train with "
            "--quality best, or with --balanced if the rare labels matter most"
        )
    each = metrics.label_metrics(chosen, truth, weights)
    missed = [
        f'"{name}" ({each.recall[at]:.0%} of {each.support[at]:,} rows)'
        for at, name in enumerate(names)
        if each.support[at] >= _FEWEST_ROWS and each.recall[at] <= _ALMOST_NEVER
    ]
    if missed:
        more = f" and {len(missed) - _MOST_NAMED} more" * (len(missed) > _MOST_NAMED)
        found.append(
            f"almost never found: {', '.join(missed[:_MOST_NAMED])}{more}. Train with --balanced, "
            "or give a label its own threshold with `textcnn threshold --label L --recall R`"
        )
    return found
