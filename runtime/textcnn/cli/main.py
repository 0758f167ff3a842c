"""The entry point: finds each command by name, and turns errors into messages."""

import errno
import gc
import io
import os
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from textcnn import __version__
from textcnn.cli.options import ARGUMENTS, tell, warn
from textcnn.errors import TextCNNError, TextCNNWarning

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
        ctx.meta[ARGUMENTS] = list(args)
        name, command, arguments = super().resolve_command(ctx, args)
        if command:
            _refuse_second_values(click.Context(command, ctx, name), arguments)
        return name, command, arguments

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _warnings_as_lines():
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
        except click.ClickException as error:
            error.show(shown := io.StringIO())
            tell(shown.getvalue().rstrip())
            ctx.exit(error.exit_code)
        except MemoryError:
            tell("error: out of memory. Close other programs, or give less at a time.")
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


@contextmanager
def _warnings_as_lines() -> Iterator[None]:
    with warnings.catch_warnings(action="always", category=TextCNNWarning):
        show_other, said = warnings.showwarning, set[str]()

        def show(message: Warning | str, category: type[Warning], *place: Any) -> None:
            if category is not TextCNNWarning:
                show_other(message, category, *place)
            elif str(message) not in said:
                said.add(str(message))
                warn(str(message))

        warnings.showwarning = show  # type: ignore[assignment]
        yield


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
        # On Windows, a pipe or a file would get the system's code page.
        encoding = "utf-8" if sys.platform == "win32" else None
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    # click would expand a %NAME%, a ~ or a * inside a text. The reader expands patterns of files.
    main(prog_name="textcnn", windows_expand_args=False)
