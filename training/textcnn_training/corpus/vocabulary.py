"""Learning a vocabulary, as a standard `tokenizer.json`.

Whoever gets the model can read its tokens, so none may give away what few rows say.
"""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from textcnn.tokenizing.vocabulary import BYTE_TOKENS, END, PAD, START, UNKNOWN, pipeline
from textcnn.tokenizing.words import WORD, Normalizer
from textcnn_training.corpus.letter_folds import LETTER_FOLDS
from textcnn_training.corpus.word_counts import FEWEST_ROWS, WordCounts, count_words
from textcnn_training.progress import phase
from textcnn_training.recipe import TokenizerSettings

# The same ids in every vocabulary that we learn; training relies on the padding being 0.
RESERVED = [PAD, START, END, UNKNOWN]
_LONG_NUMBER = re.compile(r"\d{6}")


def is_a_word(word: str) -> bool:
    """`isalpha` would leave out every word with a vowel sign, and so most of Thai and Tamil."""
    return all(unicodedata.category(character)[0] in "LM" for character in word)


def normalizer_for(settings: TokenizerSettings) -> Normalizer:
    folds = LETTER_FOLDS if settings.fold_letters else ()
    return Normalizer(settings.lowercase, folds=folds, drops_noise=settings.drop_noise)


@phase("learning the vocabulary")
def learn_vocabulary(
    texts: Iterable[str],
    settings: TokenizerSettings,
    *,
    borrowed: Sequence[str] = (),
    pieces: Sequence[str] = (),
) -> str:
    """Return a `tokenizer.json`.

    Words from `borrowed` fill it up to `settings.borrow_up_to`, and merges are learned from
    `pieces` as well. Both come from a published model.
    """
    normalizer = normalizer_for(settings)
    counts = count_words(texts, normalizer, marks_ends=settings.word_ends)
    least = max(settings.min_count, FEWEST_ROWS)
    counts.add_public(_as_read(pieces, normalizer), rows=least)
    if settings.kind == "words":
        words = Counter({word: counts.rows[word] for word in filter(_is_safe, counts.rows)})
        tokens, merges = _commonest(words, least, settings.size - len(RESERVED)), None
    else:
        tokens, merges = _learn_merges(counts, size=settings.size, least=least)
    room = max(settings.borrow_up_to - len(tokens) - len(RESERVED), 0)
    known = set(tokens)
    extra = [
        word for word in _as_read(borrowed, normalizer) if word not in known and _is_safe(word)
    ]
    extra.sort(key=lambda word: word not in counts.common)
    return tokenizer_json(
        tokens + extra[:room], merges, normalizer, settings.markers, marks_ends=settings.word_ends
    )


def _as_read(words: Sequence[str], normalizer: Normalizer) -> list[str]:
    """Two spellings may become one."""
    return list(dict.fromkeys(filter(WORD.fullmatch, map(normalizer, words))))


def _is_safe(token: str) -> bool:
    return not _LONG_NUMBER.search(token)


def tokenizer_json(
    tokens: list[str],
    merges: list[list[str]] | None,
    normalizer: Normalizer,
    markers: bool,
    *,
    marks_ends: bool = False,
) -> str:
    """Write out a vocabulary: BPE with `merges`, whole words without."""
    model: dict[str, Any] = {"vocab": {token: id_ for id_, token in enumerate(RESERVED + tokens)}}
    if merges is None:
        model |= {"type": "WordLevel", "unk_token": UNKNOWN}
    else:
        model |= {"type": "BPE", "byte_fallback": True, "ignore_merges": True, "merges": merges}
    marker_ids = (RESERVED.index(START), RESERVED.index(END)) if markers else None
    steps = pipeline(normalizer, marker_ids, marks_ends=marks_ends)
    return json.dumps(steps | {"model": model}, ensure_ascii=False)


def _commonest(counts: Counter[str], min_count: int, most: int) -> list[str]:
    ranked = sorted(counts, key=lambda token: (-counts[token], token))
    return [token for token in ranked[:most] if counts[token] >= min_count]


def _learn_merges(
    counts: WordCounts, *, size: int, least: int
) -> tuple[list[str], list[list[str]]]:
    size -= len(RESERVED) + len(BYTE_TOKENS)
    characters: Counter[str] = Counter()
    for word, count in counts.rows.items():
        for character in word:
            characters[character] += count
    alphabet = _commonest(characters, 1, size // 2)
    learner = Tokenizer(models.BPE())
    learner.pre_tokenizer = pre_tokenizers.CharDelimiterSplit("\n")
    # Naming the whole alphabet is what makes the trainer repeatable.
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        min_frequency=least,
        initial_alphabet=alphabet,
        limit_alphabet=len(alphabet),
        show_progress=False,
    )
    learner.train_from_iterator(_repeated(counts.rows), trainer)
    learned = json.loads(learner.to_str())["model"]
    widespread = _widespread_tokens(learner, learned["merges"], counts)
    kept = {*alphabet, *filter(_is_safe, widespread)}
    tokens = [
        token for token in sorted(learned["vocab"], key=learned["vocab"].get) if token in kept
    ]
    return BYTE_TOKENS + tokens, [pair for pair in learned["merges"] if "".join(pair) in kept]


def _widespread_tokens(learner: Any, merges: list[list[str]], counts: WordCounts) -> set[str]:
    """Find the tokens that enough rows have. The trainer counts a row again for each word."""
    enough = range(-FEWEST_ROWS, 0)  # stands for the rows of a common word
    rows_of: dict[str, set[int]] = defaultdict(set)

    def note(token: str, rows: Iterable[int]) -> bool:
        known = len(rows_of[token])
        if known < FEWEST_ROWS:
            rows_of[token].update(rows)
        return len(rows_of[token]) > known

    for word in counts.rows:
        for token in learner.model.tokenize(word):
            note(token.value, enough if word in counts.common else counts.rows_of_rare[word])
    # A token's rows are its parts' rows too. Two merges can make one token, hence the repeat.
    while sum(note(part, rows_of["".join(pair)]) for pair in merges[::-1] for part in pair):
        pass
    return {token for token, rows in rows_of.items() if len(rows) >= FEWEST_ROWS}


def _repeated(counts: Counter[str]) -> Iterator[str]:
    # The trainer takes only text. Beyond the cap a word is merged whole in any case.
    for word, count in counts.items():
        yield f"{word}\n" * min(count, 2000)
