"""Building HTML in which every string is escaped unless it is already Markup."""

import html
from collections.abc import Iterable, Sequence
from importlib import resources

from textcnn.reports.terminal import printable


class Markup(str):
    """HTML that this package built."""


def _escaped(value: object) -> str:
    return value if isinstance(value, Markup) else html.escape(printable(str(value), keep="\r\n\t"))


def tag(name: str, *children: object, **attributes: object) -> Markup:
    """`class_="a"` gives class="a", and `text_anchor` gives text-anchor."""
    spelled = "".join(
        f' {key.strip("_").replace("_", "-")}="{_escaped(value)}"'
        for key, value in attributes.items()
    )
    return Markup(f"<{name}{spelled}>{''.join(map(_escaped, children))}</{name}>")


def table(
    rows: Iterable[Sequence[object]], header: Sequence[object] = (), **attributes: object
) -> Markup:
    head = [tag("tr", *(tag("th", cell) for cell in header))] if header else []
    return tag(
        "table",
        *head,
        *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows),
        **attributes,
    )


def fragment(*children: object) -> Markup:
    """Wrap content with its styles, which reach nothing outside it, for a page or a notebook."""
    styles = (resources.files("textcnn.reports") / "style.css").read_text("utf-8")
    return tag("div", tag("style", Markup(styles)), *children, class_="textcnn")


def page(title: str, content: Markup) -> str:
    """Return one file that runs no script and fetches nothing."""
    head = Markup(
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">"
    )
    return "<!doctype html>" + tag(
        "html", tag("head", head, tag("title", title)), tag("body", content), lang="en"
    )
