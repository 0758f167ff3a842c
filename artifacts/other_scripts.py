"""A language's rows in its other usual script, where the letters map exactly."""

import re

SERBIAN = dict(zip("абвгдђежзијклмнопрстћуфхцчш", "abvgdđežzijklmnoprstćufhcčš", strict=True))
SERBIAN |= {"љ": "lj", "њ": "nj", "џ": "dž"}
UZBEK = {"o'": "ў", "g'": "ғ", "yo'": "йў", "sh": "ш", "ch": "ч", "yo": "ё", "yu": "ю", "ya": "я"}
UZBEK |= {"ye": "е"} | dict(
    zip("abdefghijklmnopqrstuvxyz'", "абдефгҳижклмнопқрстувхйзъ", strict=True)
)
UZBEK_LETTER = re.compile("|".join(sorted(UZBEK, key=len, reverse=True)))


def serbian_in_latin(text):
    return text.lower().translate(str.maketrans(SERBIAN))


def uzbek_in_cyrillic(text):
    """Return None for a text with `ts`, which may be one letter or two, or with foreign letters."""
    text = re.sub("[‘’ʻʼ`]", "'", text.lower())
    if re.search("ts|w|c(?!h)|[а-я]", text):
        return None
    text = re.sub(r"(?<![a-z'])e|(?<=[aeiou])e", "э", text)
    return UZBEK_LETTER.sub(lambda letter: UZBEK[letter[0]], text)


OTHER_SCRIPT = {"sr": serbian_in_latin, "uz": uzbek_in_cyrillic}


def in_both_scripts(rows):
    for row in rows:
        yield row
        if row["label"] in OTHER_SCRIPT and (text := OTHER_SCRIPT[row["label"]](row["text"])):
            yield row | {"text": text}
