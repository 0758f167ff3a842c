"""An explanation for a terminal. The table says all that the colours do."""

import click

from textcnn.data.labels import label_name
from textcnn.explaining.attribution import Attribution
from textcnn.reports.shading import SHADES, arithmetic, phrase_rows, shaded
from textcnn.reports.terminal import aligned, printable


def explanation_text(why: Attribution) -> str:
    label = click.style(printable(label_name(why.label_value)), bold=True)
    heading = f"{label}: {arithmetic(why)}"
    text = "".join(_coloured(stretch, shade) for stretch, shade in shaded(why))
    phrases = aligned(phrase_rows(why), left=(0, 2))
    return "\n\n".join(filter(None, [heading, text, phrases]))


def _coloured(stretch: str, shade: int) -> str:
    text = printable(stretch.replace("\r\n", "\n"), keep="\n\t")
    colour = "blue" if shade > 0 else "red"
    return click.style(text, fg=colour, reverse=abs(shade) > SHADES // 2) if shade else text
