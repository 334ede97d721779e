"""One HTTP request, with our errors."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from importlib import metadata

import requests

from contactfold.errors import ContactfoldError, UnavailableError
from contactfold.options import without_secrets

_SECONDS_OF_SILENCE = 60


@contextmanager
def request(
    url: str,
    *,
    form: Mapping[str, str] | None = None,
    headers: Mapping[str, str] | None = None,
    expected: Collection[int] = (),
) -> Iterator[requests.Response]:
    """Get `url`, or post a form to it. Codes past 299 fail unless `expected`."""
    agent = f"contactfold/{metadata.version('contactfold')}"
    try:
        with requests.request(
            "POST" if form else "GET",
            url,
            data=form,
            headers={"User-Agent": agent, **(headers or {})},
            timeout=_SECONDS_OF_SILENCE,
            stream=True,
            # A sequence goes to the host that the user named, and to no other.
            allow_redirects=not form,
        ) as response:
            code = response.status_code
            if code >= 300 and code not in expected:
                kind = UnavailableError if code >= 500 else ContactfoldError
                raise kind(f"{without_secrets(url)}: {code} {response.reason:.60}")
            yield response
    except requests.RequestException as error:
        cause = f"the connection failed ({type(error).__name__})"
        raise UnavailableError(f"{without_secrets(url)}: {cause}") from error
