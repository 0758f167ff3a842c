"""`textcnn export`."""

from pathlib import Path

import click

from textcnn.cli.locations import COPIED_FILE
from textcnn.cli.options import force_option, model_output_option, tell
from textcnn.cli.reading import reads_data
from textcnn.formats.listing import find_inputs
from textcnn.formats.opening.inputs import files_of
from textcnn.formats.options import ReadOptions
from textcnn.formats.reader import read_texts
from textcnn.formats.reading_log import ReadingLog
from textcnn.model_file.archive import check_model_output
from textcnn.storage.output_file import check_apart, write_file
from textcnn.storage.remote.path import Location
from textcnn.system.extras import needs_extra
from textcnn_export.commands.model_output import print_summary


@click.command()
@click.argument("checkpoint", metavar="NAME.pt", type=COPIED_FILE)
@model_output_option
@click.option("--no-fold", is_flag=True, help="Keep the plain traced graph, which is slower.")
@click.option("--check-on", multiple=True, metavar="DATA", help="Also check parity on these texts.")
@force_option
@reads_data()
def export(
    checkpoint: Path,
    output: Location,
    no_fold: bool,
    check_on: tuple[str, ...],
    force: bool,
    read: ReadOptions,
) -> None:
    """Turn a checkpoint into a model file, and check it against PyTorch.

    \b
    Example:
      textcnn export tickets.pt -o checked.textcnn --check-on tickets.csv
    """
    check_model_output(output, force)
    inputs = find_inputs(check_on, read)
    check_apart([output], inputs=[checkpoint, *files_of(inputs)])
    with needs_extra("train", "Exporting"):
        from textcnn_export.model_writer import export_model
        from textcnn_training.checkpoint import load_checkpoint
    loaded = load_checkpoint(checkpoint)
    texts = (
        read_texts(inputs, read.for_model(loaded.manifest), ReadingLog(tell)) if check_on else []
    )
    exported = export_model(loaded, check_on=texts, folded=not no_fold)
    write_file(output, exported.file, force=force)
    print_summary(exported.manifest, output, size=len(exported.file))
