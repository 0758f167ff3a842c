"""`textcnn audit`."""

import click

from textcnn.cli.locations import LOCATION
from textcnn.cli.options import escape_formulas_option, force_option, seed_option, tell
from textcnn.cli.reading import reading_with_rejects, reads_data, rejects_option
from textcnn.formats.examples_reader import read_examples
from textcnn.formats.listing import find_inputs
from textcnn.formats.opening.inputs import files_of
from textcnn.formats.options import ReadOptions
from textcnn.formats.writing import check_table_name, picked_rows_file
from textcnn.reports.terminal import printable
from textcnn.storage.output_file import check_apart, check_writable, write_file
from textcnn.storage.remote.path import Location
from textcnn.system.extras import needs_extra
from textcnn_export.commands.progress_display import progress_shown


@click.command()
@click.argument("data", metavar="DATA...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=LOCATION,
    required=True,
    metavar="SUSPECTS.csv",
    help="The file of suspect rows, in the format of its extension.",
)
@escape_formulas_option
@seed_option
@rejects_option
@force_option
@reads_data(labels=True)
def audit(
    data: tuple[str, ...],
    output: Location,
    escape_formulas: bool | None,
    seed: int,
    rejects: Location | None,
    force: bool,
    read: ReadOptions,
) -> None:
    """List the rows whose labels are probably wrong, worst first.

    \b
    Example:
      textcnn audit tickets.csv -o suspects.csv
    """
    check_table_name(output)
    check_writable(output, force)
    inputs = find_inputs(data, read)
    check_apart([output, rejects], inputs=files_of(inputs))
    with reading_with_rejects(rejects, force=force) as log:
        [rows] = read_examples(inputs, read, log, keeps_chunks=True)
    with needs_extra("train", "Auditing"):
        from textcnn_export.audit_report import audit_summary, suspect_columns
        from textcnn_training.auditing import audit_labels
        from textcnn_training.run import TrainingRun

    with progress_shown("auditing"):
        result = audit_labels(rows.examples, TrainingRun(seed, say=tell))
    suspects = picked_rows_file(
        output,
        rows.origins,
        picked=result.suspects,
        added=suspect_columns(result),
        escape_formulas=escape_formulas is not False,
    )
    write_file(output, suspects, force=force)
    click.echo(audit_summary(result))
    click.echo("\n" + printable(f"wrote {output}"))
