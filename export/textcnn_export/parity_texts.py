"""Made-up texts for the parity check and the probes. None comes from the training rows."""

import random

from textcnn.inference.backends.pieces import PIECE_TOKENS
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn.tokenizing.words import WORD

OTHER_SCRIPTS = [
    "Ça coûte 12,50 € à Zürich, señor!",
    "ΟΔΟΣ προς τη θάλασσα",
    "Поезд опоздал на час.",
    "今天的汤很好喝，明天再来。",
    "駅のカフェでﾃｽﾄをしました",
    "내일 아침에 다시 올게요",
    "وصل القطار متأخرا، للأسف؟",
    "कल फिर मिलेंगे।",
    "วันนี้อากาศดีมาก",
    "e\u0301 ﬁne ①²  İstanbul ＷＩＤＥ…",
    "👍🏽 🎉👩\u200d🔬",
    "\ufeffsoft\xadware zero\u200bwidth \u200fe\u2060\u0301 می\u200cروم",
    "<pad> <s> </s> <unk> <0x41>",
    "one\r\ntwo\tthree\x00four\x85five\u2028six",
    "علی علي İYİ ılık Straße STRAẞE ёж Œuvre ș ş ۱۲",
    "x" * 150,
    " ".join("é" * count for count in (63, 64, 65, 128)),
]


class TextMaker:
    """Strings together words of a vocabulary at random, each word being exactly one token."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        words = filter(WORD.fullmatch, vocabulary.bare_tokens)
        self._words = [word for word in words if len(vocabulary.encode_word(word)) == 1] or ["a"]
        self._random = random.Random(0)

    def words(self, count: int) -> str:
        return " ".join(self._random.choices(self._words, k=count))

    def several_pieces(self) -> str:
        """Mostly one word repeated, so that the few others decide, on both sides of each cut."""
        filler = self.words(1) + " "
        stretch = filler * (PIECE_TOKENS - 24) + self.words(24) + " "
        return stretch + self.words(8) + " " + stretch + self.words(30)

    def every_word(self) -> list[str]:
        """Short texts that together read every word's row of the table."""
        return [" ".join(self._words[at : at + 8]) for at in range(0, len(self._words), 8)]
