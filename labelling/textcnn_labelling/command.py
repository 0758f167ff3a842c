"""`textcnn label`."""

import secrets
import shlex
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
from textcnn.cli.options import ask_options, force_option, tell, warn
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
from textcnn_labelling.answer_log import AnswerLog
from textcnn_labelling.answers import Answers, Change
from textcnn_labelling.labelled_file import random_path
from textcnn_labelling.old_model import OldModel, old_model_in
from textcnn_labelling.output import Output, check_ours
from textcnn_labelling.pile import Pile, read_pile

if TYPE_CHECKING:
    from textcnn_labelling.adviser import Adviser

_MOST_PICKED = 5000


@dataclass(frozen=True)
class _Flags:
    texts: tuple[str, ...]
    output: Path
    labels: Path | None
    model: Path | None
    pick: int | None
    ask: str | None
    endpoint: str | None
    port: int
    encoder: str | None
    force: bool

    @property
    def folder(self) -> Path:
        return Path(f"{real_path(self.output)}.labelling")

    @property
    def writes_a_sheet(self) -> bool:
        return bool(self.pick and not self.ask)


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
    help="Open no page: write the N rows to label first, for a spreadsheet. With --ask, "
    "ask about at most N rows in all.",
)
@ask_options("Open no page: have this chat model answer. It needs --pick, and the labels.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any that is free.")
@click.option("--encoder", metavar="NAME_OR_FOLDER", help="As in train.")
@force_option
@reads_data(labels=True)
def label(read: ReadOptions, **arguments: Any) -> None:
    """Find the categories in a pile of texts, label the rows that teach most, and train.

    \b
    Example:
      textcnn label tickets.csv -o labelled.csv
    """
    flags = _Flags(**arguments)
    check_table_name(flags.output)
    if (flags.ask and not flags.pick) or (flags.endpoint and not flags.ask):
        raise click.UsageError(
            "--ask needs --pick N, the most rows to ask about; --endpoint needs --ask."
        )
    check_writable(flags.output, flags.force or not flags.writes_a_sheet)
    if flags.writes_a_sheet:
        _write_sheet(flags, _read(flags, read), flags.pick or 0)
        return
    with locked(flags.output):
        given = _read(flags, read)
        if not flags.force:
            check_ours(flags.output, flags.folder)
        (_ask if flags.ask else _serve)(flags, given)


def _read(flags: _Flags, read: ReadOptions) -> _Given:
    model = OldModel(flags.model) if flags.model else None
    model = model if model or flags.writes_a_sheet else old_model_in(flags.folder)
    read = replace(read.for_model(model.manifest) if model else read, needs_labels=False)
    inputs = find_inputs(flags.texts, read)
    model_files = model_paths(flags.model) if flags.model else []
    outputs = [flags.output, random_path(flags.output) if flags.ask else None]
    check_apart(outputs, inputs=[*files_of(inputs), *model_files, flags.labels])
    log = ReadingLog(say=tell, warn=warn)
    descriptions = dict.fromkeys(model.names if model else (), "")
    if flags.labels:
        descriptions |= read_label_list(flags.labels, encoding=read.encoding, log=log)
    return _Given(inputs, read_pile(inputs, read, log), descriptions, model)


def _open_log(folder: Path, given: _Given) -> AnswerLog:
    log, pile = AnswerLog(folder / "answers.jsonl"), given.pile
    keys = {key.partition(":")[0] for key in log.answers.entries}
    if lacking := len(keys - pile.place_of.keys()):
        raise InputError(
            f"{folder}: has answers for {lacking:,} text(s) that this input lacks. "
            "Give the same input and --text-column as before, or a new -o."
        )
    several = pile.has_lists or bool(given.model and given.model.gives_several)
    log.bring_in(given.descriptions, pile.given, several=several)
    if given.model and given.model.gives_several and not log.answers.several:
        log.make(Change(several=True))
    return log


def _open_folder(flags: _Flags, given: _Given) -> tuple[AnswerLog, Output, OldModel | None]:
    flags.folder.mkdir(mode=0o700, exist_ok=True)
    log = _open_log(flags.folder, given)
    output = Output(flags.output, flags.folder, given.pile, log)
    if not flags.force:
        output.take_in_edits()
    if output.notice:
        tell(output.notice)
    return (
        log,
        output,
        given.model.kept_in(flags.folder) if given.model and flags.model else given.model,
    )


def _adviser(flags: _Flags, pile: Pile, model: OldModel | None, folder: Path | None) -> "Adviser":
    tell(f"{len(pile):,} different texts; loading the encoder")
    with needs_extra("train", "textcnn label"):
        from textcnn_labelling.adviser import Adviser
        from textcnn_labelling.vectors import Vectors
        from textcnn_training.pretrained.encoder import load_encoder, partner_of
        from textcnn_training.run import TrainingRun, choose_device
    run = TrainingRun(say=tell, warn=warn, device=choose_device("auto"))
    encoder = load_encoder(flags.encoder, pile.texts, run)
    partner = None if flags.encoder else partner_of(encoder)

    def partners_vectors() -> Vectors:
        return Vectors(pile, load_encoder(partner, [], run), folder)

    return Adviser(
        pile, Vectors(pile, encoder, folder), partners_vectors if partner else None, model
    )


def _write_sheet(flags: _Flags, given: _Given, count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        answers = _open_log(Path(folder), given).answers
    adviser = _adviser(flags, given.pile, given.model, None)

    from textcnn_export.commands.progress_display import progress_shown
    from textcnn_labelling.sheet import picked_sheet

    with progress_shown("choosing the rows"):
        content, rows = picked_sheet(flags.output, count, adviser, answers)
    write_file(flags.output, content, force=flags.force)
    tell(f'wrote {rows:,} rows to {flags.output}. Fill in "label", and train on both files')


def _ask(flags: _Flags, given: _Given) -> None:
    from textcnn.chat import ChatModel

    assert flags.ask
    assert flags.pick
    log, output, model = _open_folder(flags, given)
    has_sample = any(entry.drawn_rows for entry in log.answers.entries.values())
    check_writable(random_path(flags.output), flags.force or has_sample)
    descriptions = {label.name: label.description for label in log.answers.labels.values()}
    if len(descriptions) < 2:
        raise InputError("--ask needs the labels to choose from. List them with --labels FILE.")
    chat = ChatModel(flags.ask, flags.endpoint, descriptions, several=log.answers.several)
    adviser = _adviser(flags, given.pile, model, flags.folder)

    from textcnn_export.commands.progress_display import progress_shown
    from textcnn_labelling.asking import Asker
    from textcnn_labelling.labelling import write_outputs

    asker = Asker(given.pile, log, chat, most=flags.pick)
    tell(f"sending {asker.to_send:,} text(s) to {chat.name} at {chat.address}")
    try:
        with progress_shown("choosing the rows"):
            asker.ask_random_rows()
            asker.ask_picked_rows(adviser)
    finally:
        tell(f"{chat.name}: {chat.usage}")
    write_outputs(output, adviser, None, force=flags.force)
    tell(_next_commands(flags, given, log.answers))


def _next_commands(flags: _Flags, given: _Given, answers: Answers) -> str:
    from textcnn_labelling.labelling import reading_flags
    from textcnn_labelling.training import as_argument

    answered = [it for it in answers.entries.values() if it.chat_model and it.labels is not None]
    drawn, reading = sum(bool(it.drawn_rows) for it in answered), reading_flags(given.pile)
    sample, model = random_path(flags.output), f"{flags.output.name.partition('.')[0]}.textcnn"
    train = ["train", as_argument(flags.output), *reading, "-o", as_argument(Path(model))]
    if flags.labels and not answers.several:
        train += ["--labels", as_argument(flags.labels)]
    guard = [
        "threshold",
        as_argument(sample),
        "-m",
        as_argument(Path(model)),
        "--agreement",
        "0.95",
    ]
    return (
        f"wrote {flags.output}, with {len(answered) - drawn:,} model-labelled texts, and {sample}, "
        f"with {drawn:,} drawn at random. Next:\n"
        f"  {shlex.join(['textcnn', *train])}\n"
        f"  {shlex.join(['textcnn', *guard, '-o', f'guarded-{model}'])}"
    )


def _serve(flags: _Flags, given: _Given) -> None:
    with needs_extra("serve", "textcnn label"):
        from textcnn.serving.server import address_of, listen, run_server
    with listen("127.0.0.1", flags.port) as listener:
        log, output, model = _open_folder(flags, given)
        adviser = _adviser(flags, given.pile, model, flags.folder)

        from textcnn_labelling.app import make_app
        from textcnn_labelling.labelling import Labelling

        labelling = Labelling(
            adviser, log, output, inputs=given.inputs, folder=flags.folder, encoder=flags.encoder
        )
        token = secrets.token_urlsafe(24)
        try:
            labelling.write_output(force=flags.force)
            address = f"{address_of(listener)}/#{token}"
            tell(f"answers are saved in {flags.folder}. Stop with Ctrl-C. The page is at:")
            click.echo(address)
            if sys.stdout.isatty():
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            with suppress(KeyboardInterrupt):
                run_server(
                    make_app(labelling, port=listener.getsockname()[1], token=token), listener
                )
        finally:
            labelling.close()
    rows = sum(given.pile.rows_of[key] for key, _ in given.pile.standing(log.answers))
    tell(f"wrote {flags.output}: {rows:,} rows have an answer")
