"""What says nothing of a text's language: markup, addresses, numbers and stretched letters."""

import re

import numpy as np

from textcnn.data.sequences import Ids

# A run is visible ASCII between spaces, angle brackets or other characters.
_RUN = "[!-;=?-~]"
_SIGN = r"[!-/:=?\[-`|~]"  # not those that tell source code: ; { }
NOISE_PATTERN = "|".join(
    [
        "<(?:style|script)[^<]*(?=<)",
        "<[!/?A-Za-z][^<>]*>",
        rf"(?<!{_RUN})(?={_RUN}*?(?:[0-9@]|://|www\.)){_RUN}+",
        f"(?<!{_RUN}){_SIGN}+(?!{_RUN})",
        "&[A-Za-z]{2,8};",
    ]
)
# All but the last, of three or more alike.
STRETCH_PATTERN = r"([!-~])\1+(?=\1)"
_NOISE, _STRETCH = re.compile(NOISE_PATTERN), re.compile(STRETCH_PATTERN)


def without_noise(text: str) -> str:
    return _STRETCH.sub("", _NOISE.sub(" ", text))


def origins_without_noise(text: str) -> Ids:
    """Return where each character of the cleaned text stood. A new space has its noise's end."""
    origins = np.arange(len(text), dtype=np.int32)
    is_kept = np.ones(len(text), bool)
    for noise in _NOISE.finditer(text):
        is_kept[noise.start() + 1 : noise.end()] = False
        origins[noise.start()] = noise.end()
    origins = origins[is_kept]
    is_kept = np.ones(len(origins), bool)
    for stretch in _STRETCH.finditer(_NOISE.sub(" ", text)):
        is_kept[stretch.start() : stretch.end()] = False
    return origins[is_kept]
