"""What a URL is, and how it may be shown."""

import re

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")
# A password can hold a slash, which is told from the one after a port by the digits before it.
_USER = re.compile(r"(?<=://)(?:[^/]*|[^/:]*:(?!\d+/)[^@]*)@")
_WEB_QUERY, _SIGNATURE = re.compile(r"[?#].*", re.DOTALL), re.compile(r"\?[^/]*=.*", re.DOTALL)
WEB = ("https", "http")


def scheme_of(name: str) -> str | None:
    """Return None for anything but a URL."""
    found = _SCHEME.match(name)
    return found[1].lower() if found else None


def without_secrets(url: str) -> str:
    """Leave out the user, the password and the query. In a bucket, a lone ? is a pattern."""
    query = _WEB_QUERY if scheme_of(url) in WEB else _SIGNATURE
    return query.sub("", _USER.sub("", url, count=1), count=1)
