"""Why a text got its score."""

from dataclasses import dataclass, field
from typing import Any

from textcnn.data.labels import Label
from textcnn.explaining.attribution import Attribution
from textcnn.explaining.spans import Span, with_its_text

__all__ = ["Explanation", "Span", "explanation_of"]

Span.__module__ = __name__  # pickles name it by its public name


@dataclass(frozen=True)
class Explanation:
    """`logit` is exactly `bias` plus the contributions of `spans`, which come strongest first.

    With two labels, `logit` is the margin of `label` over the other. A notebook shows the
    coloured text and the feature maps.
    """

    text: str
    label: Label
    score: float
    logit: float
    bias: float
    spans: list[Span] = field(repr=False)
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
        return vars(self) | {"_attribution": self._attribution.as_plain_data()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_trace" in state:  # its name in the first release
            state["_attribution"] = state.pop("_trace")
        if isinstance(state["_attribution"], dict):
            state["_attribution"] = Attribution.from_plain_data(state["_attribution"])
        spans = [with_its_text(span, state["text"]) for span in state["spans"]]
        vars(self).update(state, spans=spans)


def explanation_of(attribution: Attribution) -> Explanation:
    return Explanation(
        attribution.text,
        label=attribution.label_value,
        score=attribution.score,
        logit=attribution.logit,
        bias=attribution.bias,
        spans=attribution.spans,
        _attribution=attribution,
    )
