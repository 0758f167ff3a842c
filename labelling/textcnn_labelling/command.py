"""`textcnn label`."""

import secrets
import sys
import tempfile
import threading
import webbrowser
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textcnn.cli.locations import COPIED_FILE, COPIED_MODEL, LOCAL_FILE
from textcnn.cli.options import force_option, tell, warn
from textcnn.cli.reading import reads_data
from textcnn.errors import InputError
from textcnn.formats.labels.label_list import read_label_list
from textcnn.formats.listing import find_inputs
from textcnn.formats.opening.inputs import Input, files_of
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog
from textcnn.formats.writing import check_table_name
from textcnn.model_file.archive import model_paths
from textcnn.storage.output_file import check_apart, check_writable, locked, real_path, write_file
from textcnn.system.extras import needs_extra
from textcnn_labelling.book import Book
from textcnn_labelling.old_model import OldModel
from textcnn_labelling.output import Output
from textcnn_labelling.pile import Pile, read_pile

if TYPE_CHECKING:
    from textcnn_labelling.vectors import Vectors

_MOST_PICKED = 5000


@dataclass(frozen=True)
class _Flags:
    texts: tuple[str, ...]
    output: Path
    labels: Path | None
    model: Path | None
    pick: int | None
    port: int
    encoder: str | None
    force: bool


@dataclass(frozen=True)
class _Given:
    inputs: list[Input]
    pile: Pile
    descriptions: dict[str, str]
    model: OldModel | None


@click.command()
@click.argument("texts", metavar="TEXTS...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=LOCAL_FILE,
    required=True,
    metavar="LABELLED",
    help="The input's rows with their labels. The same name goes on where you stopped.",
)
@click.option("--labels", type=COPIED_FILE, help="Start from these labels, one a line.")
@click.option(
    "-m", "--model", type=COPIED_MODEL, help="Start from this model, which teaches the next."
)
@click.option(
    "--pick",
    type=click.IntRange(1, _MOST_PICKED),
    metavar="N",
    help="Open no page: write the N rows to label first, for a spreadsheet.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any that is free.")
@click.option("--encoder", metavar="NAME_OR_FOLDER", help="As in train.")
@force_option
@reads_data(labels=True)
def label(read: ReadOptions, **given: Any) -> None:
    """Find the categories in a pile of texts, label the rows that teach most, and train.

    \b
    Example:
      textcnn label tickets.csv -o labelled.csv
    """
    flags = _Flags(**given)
    check_table_name(flags.output)
    check_writable(flags.output, flags.force or not flags.pick)
    if flags.pick:
        _write_sheet(flags, _read(flags, read), flags.pick)
        return
    with locked(flags.output):
        _serve(flags, _read(flags, read))


def _read(flags: _Flags, read: ReadOptions) -> _Given:
    model = OldModel(flags.model) if flags.model else None
    read = replace(read.for_model(model.manifest) if model else read, needs_labels=False)
    inputs = find_inputs(flags.texts, read)
    model_files = model_paths(flags.model) if flags.model else []
    check_apart([flags.output], inputs=[*files_of(inputs), *model_files, flags.labels])
    log = ReadingLog(say=tell, warn=warn)
    descriptions = dict.fromkeys(model.names if model else (), "")
    if flags.labels:
        descriptions |= read_label_list(flags.labels, encoding=read.encoding, log=log)
    return _Given(inputs, read_pile(inputs, read, log), descriptions, model)


def _open_book(folder: Path, given: _Given) -> Book:
    book, pile = Book(folder / "answers.jsonl"), given.pile
    if lacking := sum(key not in pile.place_of for key in book.answers.of_text):
        raise InputError(
            f"{folder}: has answers for {lacking:,} text(s) that this input lacks. "
            "Give the same input and --text-column as before, or a new -o."
        )
    several = pile.has_lists or bool(given.model and given.model.gives_several)
    labelled = {key: names for key, names in pile.given.items() if key in pile.place_of}
    book.bring_in(given.descriptions, labelled, several=several)
    return book


def _vectors(flags: _Flags, pile: Pile, folder: Path | None) -> "Vectors":
    tell(f"{len(pile):,} different texts; loading the encoder")
    with needs_extra("train", "textcnn label"):
        from textcnn_labelling.vectors import Vectors
        from textcnn_training.pretrained.encoder import load_encoder
        from textcnn_training.run import TrainingRun, choose_device
    run = TrainingRun(say=tell, warn=warn, device=choose_device("auto"))
    return Vectors(pile, load_encoder(flags.encoder, pile.texts, run), folder)


def _write_sheet(flags: _Flags, given: _Given, count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        answers = _open_book(Path(folder), given).answers
    vectors = _vectors(flags, given.pile, None)

    from textcnn_export.commands.progress_display import progress_shown
    from textcnn_labelling.sheet import picked_sheet

    with progress_shown("choosing the rows"):
        content, rows = picked_sheet(
            flags.output,
            count,
            pile=given.pile,
            answers=answers,
            vectors=vectors,
            model=given.model,
        )
    write_file(flags.output, content, force=flags.force)
    tell(f'wrote {rows:,} rows to {flags.output}. Fill in "label", and train on both files')


def _serve(flags: _Flags, given: _Given) -> None:
    with needs_extra("serve", "textcnn label"):
        from textcnn.serving.server import address_of, listen, run_server
    folder = Path(f"{real_path(flags.output)}.labelling")
    output = Output(flags.output, folder)
    if not flags.force:
        output.check_ours()
    with listen("127.0.0.1", flags.port) as listener:
        folder.mkdir(mode=0o700, exist_ok=True)
        book, vectors = _open_book(folder, given), _vectors(flags, given.pile, folder)

        from textcnn_labelling.app import make_app
        from textcnn_labelling.desk import Desk
        from textcnn_labelling.guide import Guide

        guide = Guide(given.pile, book, vectors, given.model)
        desk = Desk(guide, given.inputs, output, folder=folder, encoder=flags.encoder)
        token = secrets.token_urlsafe(24)
        try:
            desk.write_output(force=flags.force)
            address = f"{address_of(listener)}/#{token}"
            tell(f"answers are saved in {folder}. Stop with Ctrl-C. The page is at:")
            click.echo(address)
            if sys.stdout.isatty():
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            with suppress(KeyboardInterrupt):
                run_server(make_app(desk, port=listener.getsockname()[1], token=token), listener)
        finally:
            desk.close()
    tell(f"wrote {flags.output}: {len(book.answers.of_text):,} texts have an answer")
