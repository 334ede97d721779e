"""A client of the MMseqs2 servers that ColabFold uses."""

import io
import tarfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any
from urllib.parse import quote

from contactfold import limits, progress
from contactfold.alignment.web import request
from contactfold.errors import ContactfoldError, UnavailableError
from contactfold.formats.a3m import Record, read_records
from contactfold.formats.source import Source
from contactfold.options import Search, without_secrets

_ALIGNMENTS = ("uniref.a3m", "bfd.mgnify30.metaeuk30.smag30.a3m")
_TRY_AGAIN, _UNDER_WAY = ("UNKNOWN", "RATELIMIT"), ("UNKNOWN", "PENDING", "RUNNING")
_FIRST_WAIT, _LONGEST_WAIT, _PATIENCE = 1.0, 10.0, 4 * 3600
_SECONDS_BETWEEN_REPORTS = 0.2


@dataclass
class MsaServer:
    """It chooses its own databases and settings."""

    url: str
    program: str = "an MSA server"

    def identity(self) -> object:
        return without_secrets(self.url)

    def search(self, sequence: str, search: Search, threads: int) -> Iterator[Record]:
        form = {"q": f">101\n{sequence}\n", "mode": "env"}
        ticket = self._ask("ticket/msa", _TRY_AGAIN, form)
        number = quote(str(ticket.get("id")), safe="")
        if ticket["status"] in _UNDER_WAY:
            ticket = self._ask(f"ticket/{number}", (*_UNDER_WAY, *_TRY_AGAIN))
        if ticket["status"] != "COMPLETE":
            is_down = ticket["status"] == "MAINTENANCE"
            kind = UnavailableError if is_down else ContactfoldError
            raise kind(f"{self.identity()} answered {ticket['status']!r:.40}")
        for source in self._download(f"result/download/{number}"):
            yield from islice(read_records(source), 1, None)

    def _ask(
        self, path: str, waiting: tuple[str, ...], form: dict[str, str] | None = None
    ) -> dict[str, Any]:
        """Repeat a call, ever more slowly, while its status is one of `waiting`."""
        wait, deadline = _FIRST_WAIT, time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            with request(f"{self.url}/{path}", form=form, expected=(429,)) as response:
                try:
                    ticket = dict(response.json())
                    status = ticket["status"]
                except (KeyError, TypeError, ValueError) as error:
                    raise self._foreign("a ticket") from error
            if status not in waiting:
                return ticket
            again = time.monotonic() + wait
            while time.monotonic() < again:
                progress.report("waiting for the MSA server", 0, 1)
                time.sleep(min(wait, _SECONDS_BETWEEN_REPORTS))
            wait = min(2 * wait, _LONGEST_WAIT)
        raise UnavailableError(f"{self.identity()} did not finish in four hours")

    def _download(self, path: str) -> list[Source]:
        """Read the alignments out of the archive; nothing is written to disk."""
        with request(f"{self.url}/{path}") as response:
            packed = io.BytesIO(response.content)
        files = {}
        try:
            with tarfile.open(fileobj=packed) as archive:
                for member in archive:
                    name = member.name.removeprefix("./")
                    fits = (
                        member.isfile() and member.size <= limits.MAX_TABLE_CHARACTERS
                    )
                    if (
                        name in _ALIGNMENTS
                        and fits
                        and (file := archive.extractfile(member))
                    ):
                        files[name] = Source(f"the MSA server's {name}", file.read())
        except (tarfile.TarError, OSError, EOFError) as error:
            raise self._foreign("a whole archive") from error
        if not files:
            raise self._foreign(_ALIGNMENTS[0])
        return [files[name] for name in _ALIGNMENTS if name in files]

    def _foreign(self, wanted: str) -> ContactfoldError:
        return ContactfoldError(
            f"{self.identity()} did not send {wanted}: is it a ColabFold MSA server?"
        )
