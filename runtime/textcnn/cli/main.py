"""The entry point: finds each command by name, and turns errors into messages."""

import errno
import gc
import io
import os
import sys
from collections import Counter
from importlib import import_module
from typing import Any

import click

from textcnn import __version__
from textcnn.cli.options import tell
from textcnn.errors import TextCNNError

# Imported on use, so that `predict` starts quickly. None imports torch until it runs.
COMMANDS = {
    "predict": "textcnn.cli.predict",
    "score": "textcnn.cli.score",
    "serve": "textcnn.cli.serve",
    "evaluate": "textcnn.cli.evaluate",
    "threshold": "textcnn.cli.threshold",
    "explain": "textcnn.cli.explain",
    "filters": "textcnn.cli.filters",
    "info": "textcnn.cli.info",
    "verify": "textcnn.cli.verify",
    "upgrade": "textcnn.cli.upgrade",
    "label": "textcnn_labelling.command",
    "train": "textcnn_export.commands.train",
    "audit": "textcnn_export.commands.audit",
    "export": "textcnn_export.commands.export",
    "recipe": "textcnn_export.commands.recipe",
}

# Rows and imports make millions, and no cycles. The usual 700 would search them often.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return (
            getattr(import_module(COMMANDS[cmd_name]), cmd_name) if cmd_name in COMMANDS else None
        )

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        if command:
            _refuse_second_values(click.Context(command, ctx, name), arguments)
        return name, command, arguments

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except BrokenPipeError:
            _abandon_output()
            ctx.exit(0)
        except KeyboardInterrupt:
            resumable = ctx.invoked_subcommand in ("score", "train")
            tell("\ninterrupted." + " Repeat the command with --resume to go on." * resumable)
            ctx.exit(130)
        except TextCNNError as error:
            tell(f"error: {error}")
        except OSError as error:
            full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            where = f"{error.filename}: " if error.filename else ""
            tell(
                f"error: {where}{error.strerror or error}."
                + " Make room, and repeat the command with --resume if it has that." * full
            )
            if not error.filename:  # so it may be standard output's
                _abandon_output()
        raise click.exceptions.Exit(1)


def _refuse_second_values(context: click.Context, arguments: list[str]) -> None:
    """click would keep the last, and drop the first without a word."""
    _, _, given = context.command.make_parser(context).parse_args(list(arguments))
    for each, count in Counter(given).items():
        if count > 1 and isinstance(each, click.Option) and not (each.multiple or each.is_flag):
            flag = " / ".join(each.opts)
            raise click.UsageError(f"{flag} takes one value here, and is given {count}.", context)


def _abandon_output() -> None:
    """Keep Python from trying a failed standard output again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="textcnn")
def main() -> None:
    """Train and run small, fast text classifiers.

    \b
    Example:
      textcnn predict "Not bad at all."
    """


def run() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    main(prog_name="textcnn")
