"""One label in several spellings, and names that are probably no labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable

from textcnn.data.labels import Label, label_finder, label_name, listed, loose_name
from textcnn.errors import InputError
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog
from textcnn.formats.rows.tagged_lines import PREFIX

_MISSING_VALUES = {
    "na",
    "n/a",
    "<na>",
    "nan",
    "null",
    "\\n",
    "no_label",
    "nolabel",
    "-",
    "?",
    "unlabeled",
    "unlabelled",
}
_SEPARATORS = "#|;,/+& "
_SHORTEST_WORD = 3  # letters; in a shorter code, case may be all that tells two apart
# What a language model or fastText puts around a name.
_TITLE = r"[*_]*(?:label|category|class|answer|intent)[*_]*\s?[:：][*_]*\s+(?=\S)"
_BOLD = r"(\*\*)(?=[^*].*\*\*\.?$)"
_DRESSING = re.compile(rf"(?is)(?:{PREFIX}|{_TITLE}|{_BOLD})(?P<name>.+?)(?(1)\*\*\.?)")
_MARKS_AROUND = re.compile(r"""[*_`"'“”‘’「\s]*(?:- )?(\w.*?)[*_`"'“”‘’」\s.,;。]*""", re.DOTALL)
_ZERO_DECIMALS = re.compile(r"(?<=\d)[.,]0+$")
_SENTENCE = re.compile(r"(\S+\s+){4,}\S*[.!?]|(\S+\s+){14,}\S+|.{12,}[。！？]", re.DOTALL)


def undressed(name: str) -> str:
    while dressed := _DRESSING.fullmatch(name):
        name = dressed["name"]
    return name


def label_key(label: Label, decimal_mark: str | None = None) -> str:
    """Spellings of one label have one key. `1,000` is `1` only if the comma is the decimal mark."""
    name = undressed(label_name(label).strip())
    name = undressed(bare[1]) if (bare := _MARKS_AROUND.fullmatch(name)) else name
    zeros = _ZERO_DECIMALS.search(name)
    if zeros and (len(zeros[0]) != len(",000") or zeros[0][0] == decimal_mark):
        name = name[: zeros.start()]
    is_a_word = sum(map(str.isalpha, name)) >= _SHORTEST_WORD or not name.isascii()
    return loose_name(name) if is_a_word else name


def unified_spellings(
    counts: Counter[str], declared: tuple[Label, ...], options: ReadOptions, log: ReadingLog
) -> dict[Label, Label]:
    """Map each other spelling of a label to its one name. A name that is known already stays."""
    known, of_columns = dict.fromkeys(options.known_names), set(map(label_name, declared))
    commonest_first = [name for name, _ in merged_counts(counts, {}).most_common()]
    by_rows = dict.fromkeys(commonest_first + sorted(of_columns))
    spellings, find_known = defaultdict(list), label_finder(list(known))
    for name in by_rows | known:
        spellings[label_key(name, options.decimal_mark)].append(name)
    renamed: dict[Label, Label] = {}
    for key, names in spellings.items():
        given = [name for name in names if name in by_rows]
        if len(of_columns.intersection(names)) > 1 or (
            len(given) == 1 and find_known(given[0]) is not None
        ):
            continue
        usual = min(names, key=lambda name: (name not in known, len(name) > len(key)))
        usual = usual if usual in known else undressed(usual)
        others = [name for name in given if name != usual and name not in known]
        renamed |= dict.fromkeys(others, usual)
        if said := [name for name in others if name != PREFIX + usual]:
            log.say(f'  {listed(said)} and "{usual}" differ only in letter case or form: one label')
    return renamed


def merged_counts(counts: Counter[str], new_names: dict[Label, Label]) -> Counter[str]:
    """They are sorted by name, so that the rows' order breaks no tie."""
    merged = Counter[str]()
    for name, count in counts.items():
        merged[label_name(new_names.get(name, name))] += count
    return Counter(dict(sorted(merged.items())))


def refuse_sentences(
    counts: Counter[str], options: ReadOptions, place_of: Callable[[str], str]
) -> None:
    """Among short names, a sentence is mostly a chat model's apology."""
    known = set(options.known_names)
    sentences = [name for name in counts if name not in known and _SENTENCE.fullmatch(name)]
    rows_of_short = sum(
        rows for name, rows in counts.items() if len(name.split()) <= 3 and len(name) < 40
    )
    if sentences and rows_of_short > counts.total() / 2:
        raise InputError(
            f'{place_of(sentences[0])}: the label "{sentences[0][:200]}" is a whole sentence, '
            "where "
            "the others are short names. To drop such labels, list the real ones in a file and "
            "give "
            "--only-labels FILE, or give --missing with this text. To keep it, put it on that list."
        )


def warn_about_names(
    counts: Counter[str], options: ReadOptions, log: ReadingLog, *, may_be_joined: bool
) -> None:
    """Point out labels that are probably something else."""
    for name in sorted(counts.keys() - set(options.only_labels)):
        if name.lower() in _MISSING_VALUES or name == "None":
            log.warn(
                f'"{name}" is taken for a label, on {counts[name]:,} row(s). '
                f"If it marks a missing one, give --missing '{name}'"
            )
        if (
            (zeros := _ZERO_DECIMALS.search(name))
            and name[: zeros.start()] in counts
            and not options.decimal_mark
        ):
            log.say(
                f'  "{name}" and "{name[: zeros.start()]}" are two labels; if they are one, give '
                f"--decimal-mark {zeros[0][0]}"
            )
    find_listed = label_finder(options.listed_labels)
    if options.listed_labels and (
        unlisted := [name for name in counts if find_listed(name) is None]
    ):
        log.warn(
            f"{listed(unlisted)}: not on the list of --labels. To leave such rows unlabelled, "
            "give the list with --only-labels too"
        )
    for separator in _SEPARATORS if may_be_joined else "":
        parts_of = {name: name.split(separator) for name in counts if separator in name}
        if joined := [
            name
            for name, parts in parts_of.items()
            if all(part.strip() in counts for part in parts)
        ]:
            log.warn(
                f'"{joined[0]}" is taken for one label, but looks like several. '
                f"If it is, give --label-separator '{separator}'"
            )
