"""Learning a vocabulary, as a standard `tokenizer.json`."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from textcnn.tokenizing.vocabulary import BYTE_TOKENS, END, PAD, START, UNKNOWN, pipeline
from textcnn.tokenizing.words import WORD, normalized_blocks
from textcnn_training.progress import phase
from textcnn_training.recipe import TokenizerSettings

# The same ids in every vocabulary that we learn; training relies on the padding being 0.
RESERVED = [PAD, START, END, UNKNOWN]


def is_a_word(word: str) -> bool:
    """`isalpha` would leave out every word with a vowel sign, and so most of Thai and Tamil."""
    return all(unicodedata.category(character)[0] in "LM" for character in word)


def count_words(texts: Iterable[str], lowercase: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    for text in texts:
        for block in normalized_blocks(text, lowercase):
            counts.update(WORD.findall(block))
    return counts


@phase("learning the vocabulary")
def learn_vocabulary(
    texts: Iterable[str], settings: TokenizerSettings, borrowed: Sequence[str] = ()
) -> str:
    """Return a `tokenizer.json`. Words from `borrowed` fill it up to `settings.borrow_up_to`."""
    counts = count_words(texts, settings.lowercase)
    if settings.kind == "words":
        tokens, merges = _commonest(counts, settings.min_count, settings.size - len(RESERVED)), None
    else:
        tokens, merges = _learn_merges(counts, settings)
    room = max(settings.borrow_up_to - len(tokens) - len(RESERVED), 0)
    known = set(tokens)
    # Borrowed words that the user's texts hold come first.
    extra = sorted(
        (word for word in borrowed if word not in known), key=lambda word: word not in counts
    )
    return tokenizer_json(tokens + extra[:room], merges, settings.lowercase, settings.markers)


def tokenizer_json(
    tokens: list[str], merges: list[list[str]] | None, lowercase: bool, markers: bool
) -> str:
    """Write out a vocabulary: BPE with `merges`, whole words without."""
    model: dict[str, Any] = {"vocab": {token: id_ for id_, token in enumerate(RESERVED + tokens)}}
    if merges is None:
        model |= {"type": "WordLevel", "unk_token": UNKNOWN}
    else:
        model |= {"type": "BPE", "byte_fallback": True, "ignore_merges": True, "merges": merges}
    marker_ids = (RESERVED.index(START), RESERVED.index(END)) if markers else None
    return json.dumps(pipeline(lowercase, marker_ids) | {"model": model}, ensure_ascii=False)


def _commonest(counts: Counter[str], min_count: int, most: int) -> list[str]:
    ranked = sorted(counts, key=lambda token: (-counts[token], token))
    return [token for token in ranked[:most] if counts[token] >= min_count]


def _learn_merges(
    counts: Counter[str], settings: TokenizerSettings
) -> tuple[list[str], list[list[str]]]:
    size = settings.size - len(RESERVED) - len(BYTE_TOKENS)
    characters: Counter[str] = Counter()
    for word, count in counts.items():
        for character in word:
            characters[character] += count
    alphabet = _commonest(characters, 1, size // 2)
    learner = Tokenizer(models.BPE())
    learner.pre_tokenizer = pre_tokenizers.CharDelimiterSplit(" ")
    # Naming the whole alphabet is what makes the trainer repeatable.
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        min_frequency=settings.min_count,
        initial_alphabet=alphabet,
        limit_alphabet=len(alphabet),
        show_progress=False,
    )
    learner.train_from_iterator(_repeated(counts), trainer)
    learned = json.loads(learner.to_str())["model"]
    return BYTE_TOKENS + sorted(learned["vocab"], key=learned["vocab"].get), learned["merges"]


def _repeated(counts: Counter[str]) -> Iterator[str]:
    # The trainer takes only text. Beyond the cap a word is merged whole in any case.
    for word, count in counts.items():
        yield f"{word} " * min(count, 2000)
