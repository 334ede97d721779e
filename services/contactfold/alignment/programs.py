"""Searches by HHblits and MMseqs2, each on a database of its own format."""

import os
import shutil
import signal
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from contactfold import limits, progress
from contactfold.errors import ContactfoldError, PreconditionError
from contactfold.files import fingerprint
from contactfold.formats.a3m import Record, read_records
from contactfold.formats.source import Source
from contactfold.options import Search

_QUERY, _HITS = "query.fasta", "hits.a3m"
_SECONDS_BETWEEN_REPORTS = 0.2
_MMSEQS_SENSITIVITY = 7.5
_MMSEQS_A3M = 5

Arguments = list[object]


class _Program(ABC):
    """Runs in a scratch folder, in which it reads `_QUERY` and writes `_HITS`."""

    program: str
    package: str
    main_file: str
    """What the database's prefix is followed by, in the name of its index."""

    def __init__(self, prefix: Path) -> None:
        executable = shutil.which(self.program)
        if not executable:
            raise PreconditionError(
                f"database: {prefix.name} needs the program {self.program}, which is "
                f"not on PATH; install {self.package}"
            )
        self._prefix, self._executable = prefix, Path(executable).absolute()

    def identity(self) -> object:
        index = Path(f"{self._prefix}{self.main_file}")
        return fingerprint(self._executable), fingerprint(index)

    def search(self, sequence: str, search: Search, threads: int) -> Iterator[Record]:
        with TemporaryDirectory(prefix="contactfold-") as name:
            folder = Path(name)
            (folder / _QUERY).write_text(f">query\n{sequence}\n")
            for arguments in self._steps(search, threads):
                self._run(folder, arguments)
            source = Source(f"the answer of {self.program}", folder / _HITS)
            yield from islice(read_records(source), 1, None)

    @abstractmethod
    def _steps(self, search: Search, threads: int) -> list[Arguments]: ...

    def _run(self, folder: Path, arguments: Arguments) -> None:
        log = folder / "log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                [self._executable, *map(str, arguments)],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                process_group=0,
            )
        try:
            while process.returncode is None:
                progress.report(self.program, 0, 1)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_SECONDS_BETWEEN_REPORTS)
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)  # MMseqs2 has children.
                process.wait()
        if process.returncode:
            # A server's callers are not to learn where its databases lie.
            said = log.read_text(errors="replace").replace(
                f"{self._prefix.parent}/", ""
            )
            raise ContactfoldError(
                f"{self.program} ended with code {process.returncode}: "
                + " ".join(said.split())[-300:]
            )


class HHblits(_Program):
    """An HH-suite database, such as UniRef30."""

    program, package, main_file = "hhblits", "HH-suite", "_cs219.ffindex"

    def _steps(self, search: Search, threads: int) -> list[Arguments]:
        options = {
            "-i": _QUERY,
            "-d": self._prefix,
            "-oa3m": _HITS,
            "-o": os.devnull,
            "-n": search.iterations,
            "-e": search.evalue,
            "-cpu": threads,
            "-maxfilt": limits.MAX_HITS,
            "-realign_max": limits.MAX_HITS,
            "-v": 1,
        }
        return [["-all", *_flat(options)]]


class MMseqs(_Program):
    """What `mmseqs createdb` or `mmseqs databases` made."""

    program, package, main_file = "mmseqs", "MMseqs2", ".index"

    def _steps(self, search: Search, threads: int) -> list[Arguments]:
        both: Arguments = ["query", self._prefix, "found"]
        common = _flat({"--threads": threads, "-v": 1})
        searching = {
            "--num-iterations": search.iterations,
            "-e": search.evalue,
            "--e-profile": search.evalue,
            "-s": _MMSEQS_SENSITIVITY,
            "--max-seqs": limits.MAX_HITS,
            "-a": 1,
        }
        return [
            ["createdb", _QUERY, "query", "--dbtype", 1, "-v", 1],
            ["search", *both, "scratch", *_flat(searching), *common],
            ["result2msa", *both, _HITS, "--msa-format-mode", _MMSEQS_A3M, *common],
        ]


def _flat(options: Mapping[str, object]) -> Arguments:
    return [word for pair in options.items() for word in pair]
