"""An explanation for a terminal. The table says all that the colours do."""

import click

from textcnn.explanation import Explanation
from textcnn.labels import label_name
from textcnn.reports.shading import SHADES, arithmetic, phrase_rows, shaded
from textcnn.reports.terminal import aligned, printable


def explanation_text(explanation: Explanation) -> str:
    def coloured(stretch: str, shade: int) -> str:
        text = printable(stretch.replace("\r\n", "\n"), keep="\n\t")
        colour = "blue" if shade > 0 else "red"
        return click.style(text, fg=colour, reverse=abs(shade) > SHADES // 2) if shade else text

    heading = (
        f"{click.style(printable(label_name(explanation.label)), bold=True)}: "
        f"{arithmetic(explanation)}"
    )
    text = "".join(coloured(*each) for each in shaded(explanation))
    return "\n\n".join(
        filter(None, [heading, text, aligned(phrase_rows(explanation), left=(0, 2))])
    )
