"""What a URL is, and how it may be shown."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")
# A password can hold a slash, which is told from the one after a port by the digits before it.
_USER = re.compile(r"(?<=://)(?:[^/]*|[^/:]*:(?!\d+/)[^@]*)@")
_WEB_QUERY, _SIGNATURE = re.compile(r"[?#].*", re.DOTALL), re.compile(r"\?[^/]*=.*", re.DOTALL)
_IN_A_MESSAGE = re.compile(r"""\b[A-Za-z][A-Za-z0-9+.-]{1,15}://[^\s"']*[^\s"'.,:;)]""")
WEB = ("https", "http")


def scheme_of(name: str) -> str | None:
    """Return None for anything but a URL."""
    found = _SCHEME.match(name)
    return found[1].lower() if found else None


def without_secrets(url: str) -> str:
    """Leave out the user, the password and the query. In a bucket, a lone ? is a pattern."""
    return _query_of(url).sub("", _USER.sub("", url, count=1), count=1)


def _query_of(url: str) -> re.Pattern[str]:
    return _WEB_QUERY if scheme_of(url) in WEB else _SIGNATURE


def hide_secrets(message: str, arguments: Iterable[str] = ()) -> str:
    """Take them out of every URL in a message. Those among `arguments` may hold any character."""
    for argument in arguments:
        if start := _SCHEME.search(argument):
            url = argument[start.start() :]
            for part in (_USER.search(url), _query_of(url).search(_USER.sub("", url, count=1))):
                if part and len(part[0]) > 1:
                    message = message.replace(part[0], "").replace(str(PurePosixPath(part[0])), "")
    return _IN_A_MESSAGE.sub(lambda url: without_secrets(url[0]), message)
