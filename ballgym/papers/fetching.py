"""Fetching one file over HTTP, from a server that may limit how fast it is asked."""

import math
from typing import Any, Self

import requests
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import MaxRetryError

_TIMEOUT_S = 15
_LONGEST_WAIT_S = 60
_TOO_MANY_REQUESTS = 429


class FetchError(Exception):
    """A file did not arrive. The message is a clause that says why."""


class _BoundedRetry(Retry):
    """Waits for as long as `Retry-After` asks, but gives up if that is over a minute."""

    def increment(
        self,
        method: str | None = None,
        url: str | None = None,
        response: BaseHTTPResponse | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> Self:
        if response is not None and (self.get_retry_after(response) or 0) > _LONGEST_WAIT_S:
            raise MaxRetryError(kwargs["_pool"], url)
        return super().increment(method, url, response, *args, **kwargs)


# With no Retry-After, the pauses are 0, 1, 2 and 4 s. A failed connection is not tried again, so
# that a machine with no network learns that at once.
RETRY = _BoundedRetry(
    total=4,
    connect=0,
    read=1,
    backoff_factor=0.5,
    status_forcelist=(_TOO_MANY_REQUESTS, 500, 502, 503, 504),
    raise_on_status=False,
)


def fetch(base_url: str, name: str) -> bytes:
    """Return the contents of a file, trying again while the server says that it is busy."""
    try:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=RETRY))
            reply = session.get(base_url + name, timeout=_TIMEOUT_S)
    except requests.RequestException as error:
        raise FetchError(f"the connection failed ({type(error).__name__})") from None
    if reply.ok:
        return reply.content

    cause = f"the server answered {reply.status_code} for {name}"
    if reply.status_code == _TOO_MANY_REQUESTS:
        cause += ", as it has had too many requests from this address"
    wait_s = reply.headers.get("Retry-After", "")
    if wait_s.isdigit() and int(wait_s) > _LONGEST_WAIT_S:
        cause += f", and asks for a wait of {math.ceil(int(wait_s) / 60)} minutes"
    raise FetchError(cause)
