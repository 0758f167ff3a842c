"""`textcnn recipe`."""

import click

from textcnn.reports.terminal import printable
from textcnn.system.extras import needs_extra


@click.command()
@click.argument("name", required=False)
def recipe(name: str | None) -> None:
    """Print the shipped recipe NAME, to copy and edit, or list them all.

    \b
    Example:
      textcnn recipe good > mine.toml
    """
    with needs_extra("train", "Recipes"):
        from textcnn_training.recipe import recipe_text, shipped_names
    click.echo(
        printable(recipe_text(name).rstrip(), keep="\r\n\t") if name else "\n".join(shipped_names())
    )
