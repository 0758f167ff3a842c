"""Asking a store for something: again if need be, and with safe messages."""

import errno
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

from textcnn.errors import TextCNNError, caution
from textcnn.storage.remote.urls import WEB, without_secrets

Answer = TypeVar("Answer")

# For each scheme, where its client looks for credentials.
CREDENTIALS = {
    "s3": "the AWS_ variables or ~/.aws; for a public bucket, set FSSPEC_S3_ANON=true",
    "gs": "GOOGLE_APPLICATION_CREDENTIALS, or run `gcloud auth application-default login`",
    "az": "the AZURE_STORAGE_ variables",
    "hf": "HF_TOKEN, or run `hf auth login`",
} | dict.fromkeys(WEB, "that the link has not expired")
_PAUSES = (0.1, 0.5, 2.0, 8.0)  # in seconds, between attempts
_LONGEST_WAIT, _WAIT_WORTH_SAYING = 3600, 10  # in seconds, where a server asks for one
_REFUSED = (401, 403)
_PASSING = (408, 409, 412, 429)
_NO_CREDENTIALS = ("NoCredentialsError", "PartialCredentialsError", "ClientAuthenticationError")


class StoreError(OSError):
    """It is in our own words, and trying again would not help."""


def ask(request: Callable[[], Answer], *, url: str, scheme: str) -> Answer:
    """Raise OSError in our own words, since a client's can hold a signature or a token."""
    pauses, shown = list(_PAUSES), without_secrets(url)
    while True:
        try:
            return request()
        except (TextCNNError, StoreError):
            raise
        except Exception as error:
            failure = _failure(error, shown, scheme)
            wait = max(map(_wait_asked_for, _causes(error)))
        if not (pauses and isinstance(failure, ConnectionError)):
            raise failure
        if wait > _LONGEST_WAIT:
            reason = f"the server asks to wait for {wait / 60:.0f} minutes. Try again then"
            raise OSError(errno.EAGAIN, reason, shown)
        if wait > _WAIT_WORTH_SAYING:
            caution(f"{shown}: waiting for {wait:.0f} s, as the server asks")
        time.sleep(max(pauses.pop(0), wait))


def _failure(error: Exception, url: str, scheme: str) -> OSError:
    causes = list(_causes(error))
    # The web's client says "not found" for any failure, with the true one as the cause.
    told = causes[1] if scheme in WEB and len(causes) > 1 else error
    status = next(filter(None, map(_http_status, causes)), 0)
    kinds = {type(cause).__name__ for cause in causes}
    if isinstance(told, FileExistsError):
        return OSError(errno.EEXIST, "it is there already", url)
    if status in _REFUSED or isinstance(told, PermissionError) or kinds & set(_NO_CREDENTIALS):
        return OSError(errno.EACCES, f"access is refused. Check {CREDENTIALS[scheme]}", url)
    if status == 404 or isinstance(told, FileNotFoundError):
        return OSError(errno.ENOENT, "it is not there. Check the name", url)
    if "TooManyRedirects" in kinds:
        return OSError(errno.ELOOP, "the server redirects without end. Check the link", url)
    if status == 501:
        return OSError(errno.ENOSYS, "the server does not offer this request (HTTP 501)", url)
    kind = f"HTTP {status}" if status else type(told).__name__
    is_passing = status >= 500 or status in _PASSING
    if not is_passing and (status >= 400 or isinstance(told, ValueError | TypeError)):
        reason = f"the request is not valid ({kind}). Check the name, and {CREDENTIALS[scheme]}"
        return OSError(errno.EINVAL, reason, url)
    reason = f"the connection keeps failing ({kind}). Try again, with --resume if there is one"
    return ConnectionError(errno.ECONNABORTED, reason, url)


def _wait_asked_for(error: BaseException) -> float:
    """Return the seconds of a Retry-After header, which each client keeps in another place."""
    response = getattr(error, "response", None)
    if isinstance(response, dict):
        headers = response.get("ResponseMetadata", {}).get("HTTPHeaders")
    else:
        headers = getattr(error, "headers", None) or getattr(response, "headers", None)
    asked = str((headers or {}).get("retry-after", "")).strip()
    with suppress(ValueError):
        return int(asked) if asked.isdecimal() else seconds_of(asked) - time.time()
    return 0


def seconds_of(http_date: str) -> float:
    from email.utils import parsedate_to_datetime  # which imports sockets

    return parsedate_to_datetime(http_date).timestamp()


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _http_status(error: BaseException) -> int:
    """Each client keeps it in another place."""
    response = getattr(error, "response", None)
    if isinstance(response, dict):
        return int(response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0))
    if type(error) is OSError and str(error).startswith("Forbidden: "):  # all that gcsfs tells
        return 403
    places = [(error, "status"), (error, "status_code"), (response, "status_code")]
    if type(error).__name__ == "HttpError":  # others give a broken answer a `code` too
        places.append((error, "code"))
    found = (getattr(owner, name, 0) for owner, name in places)
    return next((each for each in found if isinstance(each, int) and each >= 400), 0)
