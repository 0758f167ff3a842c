"""The pages' templates. Every value in them is escaped, and its control characters spelled out."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from textcnn.reports.terminal import printable


def _as_text(value: object) -> str:
    return value if isinstance(value, Markup) else printable(str(value), keep="\r\n\t")


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader("textcnn.reports"),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render_fragment(template: str, **values: object) -> str:
    """Return content with its styles, which reach nothing outside it, as a notebook needs."""
    return _environment().get_template(template).render(values)


def render_page(fragment: str, *, title: str) -> str:
    """Return one file that runs no script and fetches nothing."""
    return render_fragment("page.html", title=title, content=Markup(fragment))
