"""Why a text got its score."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from textcnn.data.labels import Label
from textcnn.explaining.attribution import Attribution
from textcnn.explaining.spans import Span

__all__ = ["Explanation", "Span", "explanation_of"]

Span.__module__ = __name__  # pickles name it by its public name


def _when_first_read(name: str) -> Any:
    """Most callers want only the phrases, and the spans take twenty times as long as those."""
    return cached_property(lambda self: getattr(self._attribution, name))


@dataclass(frozen=True)
class Explanation:
    """`logit` is exactly `bias` plus the contributions of `spans`, which come strongest first.

    With two labels, `logit` is the margin of `label` over the other. A notebook shows the
    coloured text and the feature maps.
    """

    text: str
    label: Label
    score: float
    logit: float = field(default=_when_first_read("logit"), init=False)
    bias: float = field(default=_when_first_read("bias"), init=False)
    spans: list[Span] = field(default=_when_first_read("spans"), init=False, repr=False)
    _attribution: Attribution = field(repr=False, compare=False)

    def phrases(self, count: int = 3, *, against: bool = False) -> list[Span]:
        """Return the strongest phrases for the label, or against it, with no two overlapping.

        A phrase is a window widened to whole words, with the contributions of all windows in it.
        Those that are negligible beside the strongest are left out.

        >>> import textcnn
        >>> why = textcnn.load().explain("We sat down at eight. It was superb.")
        >>> "superb" in why.phrases(1)[0].text
        True
        """
        return self._attribution.phrases(count, against)

    def _repr_html_(self) -> str:
        from textcnn.reports.explanation_page import explanation_fragment

        return explanation_fragment(self._attribution)

    def __getstate__(self) -> dict[str, Any]:
        return {"_attribution": self._attribution.as_plain_data()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        stored = state.get("_attribution") or state["_trace"]  # its name in the first release
        values = stored if isinstance(stored, dict) else vars(stored)
        vars(self).update(vars(explanation_of(Attribution.from_plain_data(values))))


def explanation_of(attribution: Attribution) -> Explanation:
    return Explanation(attribution.text, attribution.label_value, attribution.score, attribution)
