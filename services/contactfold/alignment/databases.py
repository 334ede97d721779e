"""Tells from a database's files which program searches it."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from contactfold.errors import InputError
from contactfold.formats.a3m import Record
from contactfold.options import Search, is_url

_HHSUITE_INDEX, _MMSEQS_TYPE = "_cs219.ffindex", ".dbtype"
_PART_OF_A_DATABASE = re.compile(r"_(a3m|hhm|cs219)\.ff(data|index)$|\.(dbtype|index)$")


class Database(Protocol):
    """Sequences, with the means to search them."""

    program: str

    def identity(self) -> object:
        """Return a value whose `repr` changes whenever the hits might."""

    def search(self, sequence: str, search: Search, threads: int) -> Iterable[Record]:
        """Find homologues, best first, without the query's own row."""


def open_database(location: str) -> Database:
    """Open an MSA server's URL, or the path of a database of any kind."""
    if is_url(location):
        from contactfold.alignment.msa_server import MsaServer

        return MsaServer(location.rstrip("/"))
    from contactfold.alignment.programs import HHblits, MMseqs

    path = Path(location).absolute()
    prefix = (
        _only_prefix(path)
        if path.is_dir()
        else path.with_name(_PART_OF_A_DATABASE.sub("", path.name))
    )
    if Path(f"{prefix}{_HHSUITE_INDEX}").exists():
        return HHblits(prefix)
    if Path(f"{prefix}{_MMSEQS_TYPE}").exists():
        return MMseqs(prefix)
    if not path.is_file():
        raise InputError(
            f"database: {location} is no FASTA file, HH-suite database or MMseqs2 "
            "database; `contactfold database fetch` downloads one"
        )
    from contactfold.alignment.hmmer import FastaDatabase

    return FastaDatabase(path)


def _only_prefix(folder: Path) -> Path:
    """Find the database in a folder. MMseqs2 keeps headers in a second one, `_h`."""
    endings = (_HHSUITE_INDEX, f"_h{_MMSEQS_TYPE}")
    names = sorted(
        path.name.removesuffix(ending)
        for ending in endings
        for path in folder.glob(f"*{ending}")
    )
    if len(names) != 1:
        held = f"several databases ({', '.join(names)})" if names else "no database"
        raise InputError(f"database: the folder {folder} holds {held}; name its file")
    return folder / names[0]
