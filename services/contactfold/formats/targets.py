"""Finds the targets in what a user names: files, folders, pipes and bare sequences."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count, islice
from pathlib import Path

from contactfold.errors import InputError
from contactfold.formats.alignments import AlignmentFile, read_alignment
from contactfold.formats.pairing import Taxa, check_can_pair, paired
from contactfold.formats.rows import Layout, Piece, detect_layout, read_pieces
from contactfold.formats.sequences import GAP_MARKS, Query, clean_query, parse_sequence
from contactfold.formats.source import Source, split_name
from contactfold.protein.alignment import Alignment
from contactfold.protein.alphabet import encode
from contactfold.protein.chains import Chains
from contactfold.protein.target import Target

_FASTA_SUFFIXES = frozenset({".fasta", ".fa", ".faa", ".fas", ".fsa", ".seq", ".pep"})
_ALIGNMENT_SUFFIXES = frozenset(
    [
        ".a3m",
        ".a2m",
        ".aln",
        ".afa",
        ".afasta",
        ".msa",
        ".sto",
        ".sth",
        ".stk",
        ".stockholm",
        ".clustal",
        ".clw",
    ]
)
# Shorter words, above all in lower case, are likelier to be mistyped file names.
_BARE_SEQUENCE = re.compile(r"[A-Z][A-Z\s*:-]{7,}|[A-Za-z\s*:]{20,}|[A-Za-z\d\s*]{60,}")
_GAP = re.compile(f"[{GAP_MARKS}]")
_UNSAFE_IN_NAME = re.compile(r"[^\w.+-]+")
_MAX_NAME_BYTES = 120

SUMMARY_FILE = "summary.csv"
"""A batch's own, beside its targets' folders."""


@dataclass(frozen=True)
class PendingTarget:
    """A target not yet read, so that a bad one stops only itself.

    Attributes:
        query: Reads the sequence, if one was given apart from the alignment.
        sources: The alignment, if there is one; or one for each chain.
        taxa: For pairing those, where their headers do not say.
        record: What the input called it, before the name was made safe.
    """

    name: str
    query: Callable[[], Query] | None = None
    sources: tuple[Source, ...] = ()
    taxa: Taxa = field(default_factory=dict)
    record: str = ""

    def load(self, *, use_alignment: bool = True) -> Target:
        """Read the files. Without `use_alignment`, keep only the query."""
        query = self.query() if self.query else None
        if query and not (self.sources and use_alignment):
            alone = Alignment(encode(query.sequence)[None])
            return Target(self.name, alone, 0, (*query.warnings,), chains=query.chains)
        file = self._alignment(query)
        chains = _agreed(query.chains, file.chains) if query else file.chains
        warnings = (*query.warnings,) if query and query.warnings else file.warnings
        if not use_alignment:
            alone = Alignment(file.alignment.rows[:1].copy())
            return Target(self.name, alone, 0, warnings, chains=chains)
        return Target(
            self.name, file.alignment, file.insertions, warnings, chains=chains
        )

    def _alignment(self, query: Query | None) -> AlignmentFile:
        if len(self.sources) == 1:
            return read_alignment(self.sources[0], query.sequence if query else None)
        if query and len(query.chains) != len(self.sources):
            raise InputError(
                f"msa: there are {len(self.sources)} alignments, so the query needs as "
                "many chains, joined by :"
            )
        wanted: Sequence[str | None] = [None] * len(self.sources)
        if query:
            wanted = [
                query.sequence[s] for s in query.chains.spans(len(query.sequence))
            ]
        parts = [
            (source, read_alignment(source, sequence))
            for source, sequence in zip(self.sources, wanted, strict=True)
        ]
        check_can_pair(parts, self.taxa)
        return paired(parts, self.taxa)


def _agreed(own: Chains, aligned: Chains) -> Chains:
    """Take from the alignment what the query does not say."""
    if own.breaks and aligned.breaks and own.breaks != aligned.breaks:
        raise InputError("msa: its chains are of other lengths than the query's")
    return max(own, aligned, key=lambda one: (len(one), bool(one.firsts)))


class DistinctNames:
    """Hands out safe names, numbering any that would share a folder."""

    def __init__(self) -> None:
        self._taken = {SUMMARY_FILE}  # Folded, since some file systems ignore case.
        self._copies: dict[str, Iterator[int]] = defaultdict(lambda: count(2))

    def claim(self, wanted: str) -> str:
        """Return the nearest name that is still free."""
        name = base = safe_name(wanted)
        while name.casefold() in self._taken:
            # Room is left for the number, which `safe_name` would otherwise cut off.
            name = f"{safe_name(base, _MAX_NAME_BYTES - 10)}_{next(self._copies[base])}"
        self._taken.add(name.casefold())
        return name


def find_targets(
    inputs: Sequence[str | os.PathLike[str]],
    msa: Sequence[Source] = (),
    taxa: Taxa | None = None,
) -> list[PendingTarget]:
    """List the targets of `inputs`, under names that are safe and distinct."""
    targets = [target for given in inputs for target in _guarded(given)]
    if msa and targets:
        if any(target.sources for target in targets):
            raise InputError("msa: the input already has an alignment; give only one")
        targets = [replace(target, sources=(*msa,)) for target in targets]
    elif msa:
        targets = [PendingTarget("_".join(one.stem for one in msa), sources=(*msa,))]
    if not targets:
        raise InputError("no input: give a file, a folder or a sequence")
    names = DistinctNames()
    return [
        replace(one, name=names.claim(one.name), taxa=taxa or {}, record=one.name)
        for one in targets
    ]


def safe_name(name: str, most_bytes: int = _MAX_NAME_BYTES) -> str:
    """Make a record's name fit to be a folder's, on any system."""
    short = _UNSAFE_IN_NAME.sub("_", name).encode()[:most_bytes]
    return short.decode(errors="ignore").strip("._-") or "query"


def _targets_in_file(source: Source) -> list[PendingTarget]:
    """Return one target for an alignment, or one for each record of a list."""
    layout = detect_layout(source)
    if _is_alignment(source, layout):
        return [PendingTarget(source.stem, sources=(source,))]
    pieces = list(read_pieces(source, layout))
    if layout is Layout.FLAT:
        pieces = [pieces[0]._replace(name="")]
    return [
        PendingTarget(piece.name or source.stem, partial(clean_query, source, piece))
        for piece in pieces
    ]


def _typed_target(text: str) -> PendingTarget:
    """Name a bare sequence by its content, so that results never replace others'."""
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return PendingTarget(f"query-{digest[:8]}", partial(parse_sequence, text))


def _guarded(given: str | os.PathLike[str]) -> list[PendingTarget]:
    return _or_failing(split_name(os.fspath(given))[0], partial(_targets_of, given))


def _or_failing(
    name: str, find: Callable[[], list[PendingTarget]]
) -> list[PendingTarget]:
    """Put off an error until its target's turn."""

    def fail(error: InputError) -> Query:
        raise error

    try:
        return find()
    except InputError as error:
        return [PendingTarget(name, partial(fail, error))]


def _targets_of(given: str | os.PathLike[str]) -> list[PendingTarget]:
    # Path's own tests raise on a sequence, which is too long to be a file's name.
    if os.path.isdir(given):  # noqa: PTH112
        return _targets_in_folder(Path(given))
    if isinstance(given, str) and not os.path.exists(given):  # noqa: PTH110
        if given.lstrip().startswith(">"):
            return _targets_in_file(Source("sequence", given.encode(errors="replace")))
        if _BARE_SEQUENCE.fullmatch(given):
            return [_typed_target(given)]
    return _targets_in_file(Source.open(os.fspath(given)))


def _targets_in_folder(folder: Path) -> list[PendingTarget]:
    groups = defaultdict(list)
    for path in sorted(folder.iterdir()):
        stem, suffix = split_name(path.name)
        is_ours = suffix in _FASTA_SUFFIXES | _ALIGNMENT_SUFFIXES
        if is_ours and not path.name.startswith(".") and not path.is_dir():
            groups[stem].append(path)
    if not groups:
        raise InputError(f"{folder}: holds no FASTA or alignment file")
    return [
        target
        for stem, paths in groups.items()
        for target in _or_failing(stem, partial(_targets_of_stem, stem, paths))
    ]


def _targets_of_stem(stem: str, paths: list[Path]) -> list[PendingTarget]:
    found = [target for path in paths for target in _targets_in_file(Source.open(path))]
    queries = [target.query for target in found if target.query]
    sources = [source for target in found for source in target.sources]
    if len(queries) <= 1 and len(sources) <= 1:
        return [PendingTarget(stem, next(iter(queries), None), (*sources,))]
    if len(paths) == 1:
        return found
    raise InputError(
        f"{', '.join(map(str, paths))}: files with one stem are one target, but these "
        f"hold {len(queries)} queries and {len(sources)} alignments; move some"
    )


def _is_alignment(source: Source, layout: Layout) -> bool:
    if layout.is_interleaved or source.suffix in _ALIGNMENT_SUFFIXES:
        return True
    if any(map(_shows_alignment, read_pieces(source, layout))):
        return True
    first, *second = islice(read_pieces(source, layout), 2)
    if layout is Layout.FLAT and second:
        clean_query(source, first)
        raise source.error(
            second[0].line,
            "several lines with no header and no gap: for one sequence add a first "
            "line >NAME; for an alignment use the suffix .aln",
        )
    return False


def _shows_alignment(piece: Piece) -> bool:
    return bool(_GAP.search(piece.text)) or piece.name in ("ss_pred", "ss_dssp")
