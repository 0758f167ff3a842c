"""Where things are, how to run the command, and made-up rows."""

import csv
import json
import random
import runpy
import subprocess
import sys
import zipfile
from io import BytesIO
from pathlib import Path

from click.testing import CliRunner

from textcnn.cli.main import main
from textcnn.model_file.archive import read_model
from textcnn.model_file.contents import ModelFile

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
SHIPPED = ROOT / "artifacts" / "sentiment.textcnn"
LANGUAGE = ROOT / "artifacts" / "language.textcnn"  # marks words' ends; ids past 16 bits
FORMAT_1 = ROOT / "tests" / "format_1"
FAST = FORMAT_1 / "fast.textcnn"  # int8; the branches of the three qualities
TICKETS = FORMAT_1 / "tickets.textcnn"  # int8; max, mean and stacked branches
TAGS = FORMAT_1 / "tags.textcnn"  # float32, whole words, several labels a row
FORMAT_2 = ROOT / "tests" / "format_2"
TYPED = FORMAT_2 / "typed.textcnn"  # tickets again; drops invisible characters
STRICT = FORMAT_2 / "strict.textcnn"  # the same, with a threshold of its own for "login"
PRICES = FORMAT_2 / "prices.textcnn"  # numeric, of `rated_rows`
FORMAT_3 = ROOT / "tests" / "format_3"
LETTERS = FORMAT_3 / "letters.textcnn"  # tickets again; folds letters
COUNTS = FORMAT_3 / "counts.textcnn"  # naive Bayes; marks words' ends; an own threshold
SUBJECTS = FORMAT_3 / "subjects.textcnn"  # 2,100 labels, with shortlists
FORMAT_4 = ROOT / "tests" / "format_4"
TONGUES = FORMAT_4 / "tongues.textcnn"  # English and a made-up language; none of these; drops noise
COMMAND = str(Path(sys.executable).with_name("textcnn"))
HOSTILE = ["<script>alert(1)</script>", "=1+1", "\x1b[31mred\x1b]0;title\x07", "<r><t>x</t></r>"]


def example(name):
    """Run a file of examples/, and return its names."""
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


_tickets = example("make_tickets")["tickets"]


def ticket_rows(count, seed=0):
    return list(_tickets(count, seed))


def tag_rows(count, seed=0):
    rows = ticket_rows(2 * count, seed)
    groups = [rows[2 * at : 2 * at + at % 3] for at in range(count)]
    return [
        {
            "text": " and ".join(row["text"] for row in group) or f"hello, thanks {at}",
            "label": sorted({row["label"] for row in group}),
        }
        for at, group in enumerate(groups)
    ]


def vague_rows(count, seed=0):
    """Tickets of which few words are left, among others that say nothing."""
    chance = random.Random(seed)
    fillers = [
        "really",
        "just",
        "today",
        "again",
        "still",
        "maybe",
        "quite",
        "about",
        "there",
        "somehow",
        "earlier",
        "anyway",
    ]
    rows = ticket_rows(count, seed)
    for row in rows:
        words = [word for word in row["text"].split() if chance.random() < 0.4]
        row["text"] = " ".join(words + chance.sample(fillers, 3))
    return rows


def rated_rows(count, seed=0):
    """A word sets the number, give or take 100."""
    chance = random.Random(seed)
    worth = {"superb": 5000, "good": 3500, "fine": 2000, "poor": 500, "awful": -1000}
    return [
        {
            "text": f"the {chance.choice(['stay', 'room', 'food'])} was {word}"
            + f" on day {chance.randrange(999)}" * (at % 8 > 0),
            "label": round(worth[word] + chance.uniform(-100, 100), 1),
        }
        for at, word in enumerate(chance.choices(list(worth), k=count))
    ]


def cli(*arguments, stdin=None, status=0):
    """Run a command in this process, and check its exit status."""
    result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def refusal(*arguments, **options):
    return cli(*arguments, status=1, **options).stderr


def python(*arguments, **options):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stderr
    return done


def write_jsonl(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def write_csv(path, rows, **dialect):
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_csv(path, **dialect):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file, **dialect))


def upgraded(source):
    """Return a model's bytes in today's format."""
    return ModelFile(*read_model(source)).written()


def altered(source, members=None, **manifest):
    """Return a model file with other members (None leaves one out) or manifest fields."""
    source = BytesIO(source) if isinstance(source, bytes) else source
    result = BytesIO()
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(result, "w") as new:
        contents = {name: old.read(name) for name in old.namelist()}
        contents["manifest.json"] = json.dumps(json.loads(contents["manifest.json"]) | manifest)
        for name, data in (contents | (members or {})).items():
            if data is not None:
                new.writestr(name, data)
    return result.getvalue()
