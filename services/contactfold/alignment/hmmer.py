"""Iterated search of a FASTA file, which finds what `jackhmmer` finds.

The file is read in blocks, which threads screen and search apart. Their hits are then
merged, and judged against the size of the whole file.
"""

import codecs
import io
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata
from itertools import chain
from pathlib import Path
from typing import Any

from pyhmmer import easel, plan7

from contactfold import limits
from contactfold.alignment.screen import Screen
from contactfold.errors import InputError
from contactfold.files import fingerprint
from contactfold.formats.a3m import Record
from contactfold.formats.source import Source
from contactfold.options import Search
from contactfold.threads import in_threads

_AMINO = easel.Alphabet.amino()
_BLANK = easel.DigitalSequence(_AMINO)
_BLOCK_BYTES = 2**22
_idle_pipelines: list[Any] = []


@dataclass
class FastaDatabase:
    """A FASTA file of proteins, plain or compressed."""

    path: Path
    program: str = f"pyhmmer {metadata.version('pyhmmer')}"

    def identity(self) -> object:
        return self.program, fingerprint(self.path)

    def search(self, sequence: str, search: Search, threads: int) -> Iterator[Record]:
        query = easel.TextSequence(name="query", sequence=sequence).digitize(_AMINO)
        builder = plan7.Builder(_AMINO, architecture="hand")
        background, ranking, depth = plan7.Background(_AMINO), easel.KeyHash(), 1
        model = builder.build(query, background)[0]
        size = None
        for round in range(1, search.iterations + 1):
            activity = f"search, round {round}"
            hits = self._scan(model, search.evalue, size, threads, activity)
            size = hits.Z
            if round == search.iterations:
                break
            newcomers = hits.compare_ranking(ranking)
            family = hits.to_msa(
                _AMINO,
                sequences=[query],
                traces=[plan7.Trace.from_sequence(query)],
                all_consensus_cols=True,
                digitize=True,
            )
            if not newcomers and len(family.sequences) <= depth:
                break
            family.name, depth = query.name, len(family.sequences)
            model = builder.build_msa(family, background)[0]
        return _records(hits, len(sequence))

    def _scan(
        self, model: Any, evalue: float, size: float | None, threads: int, activity: str
    ) -> Any:
        screen = Screen.of(model)

        def scan_block(text: bytes) -> Any:
            survivors, count = screen.survivors(text)
            block = self._parsed(survivors.decode(errors="replace").encode())
            if size is None:
                # Until the file's size is known, blanks make E-values count the rest.
                block.extend([_BLANK] * (count - len(block)))
            with _pipeline() as pipeline:
                pipeline.Z, pipeline.incE, pipeline.incdomE = size, evalue, evalue
                return pipeline.search_hmm(model, block)

        # Only a guess for a compressed file.
        expected = math.ceil(self.path.stat().st_size / _BLOCK_BYTES)
        blocks = self._blocks()
        first, *others = in_threads(activity, scan_block, blocks, threads, expected)
        hits = first.merge(*others)
        hits.sort(by="key")
        for surplus in [*hits.included][limits.MAX_HITS :]:
            surplus.dropped = True
        return hits

    def _blocks(self) -> Iterator[bytes]:
        """Cut the text between records."""
        pieces = Source(f"database: {self.path.name}", self.path).pieces(_BLOCK_BYTES)
        first, rest = next(pieces, b"").removeprefix(codecs.BOM_UTF8).lstrip(), b""
        if not first.startswith(b">"):
            raise self._error("it does not begin with >NAME")
        for written in chain([first], pieces):
            piece = written.replace(b"\r", b"\n")
            if cut := piece.rfind(b"\n>") + 1:
                yield rest + memoryview(piece)[:cut]
                rest = b""
            elif len(rest) > limits.MAX_LINE_CHARACTERS:
                raise self._error("a record is too long to be a protein")
            rest += piece[cut:]
        yield rest + b"\n"

    def _parsed(self, text: bytes) -> Any:
        if not text:
            return easel.DigitalSequenceBlock(_AMINO)
        try:
            with easel.SequenceFile(
                io.BytesIO(text), "fasta", digital=True, alphabet=_AMINO
            ) as file:
                return file.read_block()
        except ValueError as error:
            # Its line numbers are those of the screened text.
            raise self._error(re.sub(r"Line \d+: ", "", str(error))) from error

    def _error(self, cause: str) -> InputError:
        return InputError(f"database: {self.path.name} is not protein FASTA: {cause}")


@contextmanager
def _pipeline() -> Iterator[Any]:
    """Borrow a pipeline. Each is large, and in a cycle that is freed late."""
    try:
        pipeline = _idle_pipelines.pop()
    except IndexError:
        pipeline = plan7.Pipeline(_AMINO)
    yield pipeline
    pipeline.clear()
    _idle_pipelines.append(pipeline)


def _records(hits: Any, length: int) -> Iterator[Record]:
    """Give each included domain a row, named as `jackhmmer` names it."""
    for hit in hits.included:
        for domain in hit.domains.included:
            match = domain.alignment
            name = f"{hit.name}/{match.target_from}-{match.target_to}"
            before, after = "-" * (match.hmm_from - 1), "-" * (length - match.hmm_to)
            row = before + match.target_sequence.replace("*", "X") + after
            yield Record(f"{name} {hit.description or ''}".rstrip(), row)
