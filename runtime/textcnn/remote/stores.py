"""The kinds of store, and asking one for something: again if need be, and with safe messages."""

import errno
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from textcnn.errors import TextCNNError
from textcnn.extras import needs_extra
from textcnn.remote.urls import WEB, without_secrets

Answer = TypeVar("Answer")

# For each scheme, where its client looks for credentials.
CREDENTIALS = {
    "s3": "the AWS_ variables or ~/.aws; for a public bucket, set FSSPEC_S3_ANON=true",
    "gs": "GOOGLE_APPLICATION_CREDENTIALS, or run `gcloud auth application-default login`",
    "az": "the AZURE_STORAGE_ variables",
    "hf": "HF_TOKEN, or run `hf auth login`",
} | dict.fromkeys(WEB, "that the link has not expired")
_PAUSES = (0.1, 0.5, 2.0, 8.0)  # in seconds, between attempts
_SILENT_SECONDS = 60
_REFUSED = (401, 403)
_PASSING = (408, 429)
_NO_CREDENTIALS = ("NoCredentialsError", "PartialCredentialsError", "ClientAuthenticationError")


def client_of(scheme: str) -> Any:
    """Return the scheme's fsspec file system. fsspec keeps one of each, for each thread."""
    with needs_extra("remote", f"{scheme}://"):
        import fsspec

        options = _web_options() if scheme in WEB else {}
        try:
            return fsspec.filesystem(scheme, **options)
        except ImportError as error:
            raise error.__cause__ or error from None  # which names the package


def _web_options() -> dict[str, Any]:
    from aiohttp import ClientTimeout

    # Its own limit of five minutes is for a whole download.
    timeout = ClientTimeout(sock_connect=_SILENT_SECONDS, sock_read=_SILENT_SECONDS)
    session = {"timeout": timeout, "trust_env": True, "read_bufsize": 1 << 20}
    return {"client_kwargs": session, "encoded": True}


def ask(request: Callable[[], Answer], *, url: str, scheme: str) -> Answer:
    """Raise OSError in our own words, since a client's can hold a signature or a token."""
    pauses = list(_PAUSES)
    while True:
        try:
            return request()
        except TextCNNError:
            raise
        except Exception as error:
            failure = _failure(error, without_secrets(url), scheme)
        if not (pauses and isinstance(failure, ConnectionError)):
            raise failure
        time.sleep(pauses.pop(0))


def _failure(error: Exception, url: str, scheme: str) -> OSError:
    causes = list(_causes(error))
    # The web's client says "not found" for any failure, with the true one as the cause.
    told = causes[1] if scheme in WEB and len(causes) > 1 else error
    status = next(filter(None, map(_http_status, causes)), 0)
    kinds = [type(cause).__name__ for cause in causes]
    if status in _REFUSED or isinstance(told, PermissionError) or set(kinds) & set(_NO_CREDENTIALS):
        return OSError(errno.EACCES, f"access is refused. Check {CREDENTIALS[scheme]}", url)
    if status == 404 or isinstance(told, FileNotFoundError):
        return OSError(errno.ENOENT, "it is not there. Check the name", url)
    kind = f"HTTP {status}" if status else type(told).__name__
    is_passing = status >= 500 or status in _PASSING
    if not is_passing and (status >= 400 or isinstance(told, ValueError | TypeError)):
        reason = f"the request is not valid ({kind}). Check the name, and {CREDENTIALS[scheme]}"
        return OSError(errno.EINVAL, reason, url)
    reason = f"the connection keeps failing ({kind}). Try again, with --resume if there is one"
    return ConnectionError(errno.ECONNABORTED, reason, url)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _http_status(error: BaseException) -> int:
    """Each client keeps it in another place."""
    response = getattr(error, "response", None)
    if isinstance(response, dict):
        return int(response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0))
    places = [(error, "status"), (error, "status_code"), (response, "status_code")]
    if type(error).__name__ == "HttpError":  # others give a broken answer a `code` too
        places.append((error, "code"))
    found = (getattr(owner, name, 0) for owner, name in places)
    return next((each for each in found if isinstance(each, int) and each >= 400), 0)
