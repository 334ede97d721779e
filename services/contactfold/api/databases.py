"""`fetch_database`, and what a user may mean by a database."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from contactfold.errors import InputError
from contactfold.files import PathLike, home
from contactfold.options import UNIPROT, SequenceSet, choose, is_url


def fetch_database(
    name: str,
    output: PathLike | None = None,
    *,
    mirror: str = UNIPROT,
    update: bool = False,
) -> Path:
    """Download and unpack a database unless it is there, and return its file.

    Args:
        name: `swissprot`, `uniref50`, `uniref90` or `uniref100`.
        output: Its folder. In the default one, `database=name` finds it.
        mirror: A copy of UniProt's `current_release` folder.
        update: Replace a copy that is already there.
    """
    from contactfold.alignment.fetching import fetch

    chosen = choose("name", SequenceSet, name)
    if not is_url(mirror):
        raise InputError("mirror: expected a URL that begins with https:// or http://")
    fasta = _file(chosen, Path(output) if output else None)
    if update or not fasta.exists():
        fetch(chosen, fasta, mirror)
    return fasta


def locate(database: PathLike) -> str:
    """Return the path that is meant: a fetched database may go by its name."""
    given = os.fspath(database)
    if given.lower() not in tuple(SequenceSet) or Path(given).is_file():
        return given
    fetched = _file(SequenceSet(given.lower()), None)
    return str(fetched) if fetched.exists() else given


def offered(entries: Iterable[str]) -> dict[str, str]:
    """Read a server's `NAME=PATH` entries. A fetched database needs only its name."""
    databases: dict[str, str] = {}
    for entry in entries:
        name, _, location = entry.partition("=")
        if not re.fullmatch(r"\w[\w.-]*", name) or name in databases:
            raise InputError("database: expected NAME=PATH, with each name used once")
        databases[name] = locate(os.path.expanduser(location or name))  # noqa: PTH111
    return databases


def _file(name: SequenceSet, folder: Path | None) -> Path:
    return (folder or home() / "databases") / f"{name}.fasta"
