"""`textcnn upgrade`."""

import click

from textcnn.cli.locations import MODEL
from textcnn.cli.options import force_option, model_output_option, tell
from textcnn.errors import ModelFileError
from textcnn.inference.backends import probes
from textcnn.inference.backends.choice import why_not_native
from textcnn.inference.engine import load_engine
from textcnn.model_file.archive import check_model_output, model_paths
from textcnn.reports.terminal import printable
from textcnn.storage.output_file import check_apart, write_file
from textcnn.storage.remote.path import Location


@click.command()
@click.argument("model", type=MODEL)
@model_output_option
@force_option
def upgrade(model: Location, output: Location, force: bool) -> None:
    """Write a copy of a model in today's format, which C, Java, Go and SQLite need.

    The copy gives the same scores.

    \b
    Example:
      textcnn upgrade old.textcnn -o new.textcnn
    """
    check_model_output(output, force)
    check_apart([output], inputs=model_paths(model))
    written = load_engine(model).file.written()
    copy = load_engine(written)
    if not probes.verify(copy.file, copy.tokenizer, [copy.backend]).ok:
        raise ModelFileError(f"{model}: it does not give its probes' scores. Export it again.")
    write_file(output, written, force=force)
    click.echo(printable(f"wrote {output}"))
    if reason := why_not_native(copy.file, copy.tokenizer):
        tell(f"note: it runs on ONNX Runtime here, because {reason}.")
