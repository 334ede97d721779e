"""Downloads UniProt's sequence sets, and unpacks them for searching."""

from pathlib import Path

from filelock import FileLock

from contactfold import progress
from contactfold.alignment.web import request
from contactfold.errors import ContactfoldError, InputError, UnavailableError
from contactfold.files import whole_file
from contactfold.formats.source import Source
from contactfold.options import SequenceSet

_PIECE_BYTES = 2**18
_PARTIAL, _PAST_THE_END = 206, 416


def fetch(name: SequenceSet, fasta: Path, mirror: str) -> None:
    """Make `fasta`, going on from whatever an earlier attempt has downloaded."""
    file = f"uniref/{name}/{name}"
    if name is SequenceSet.SWISSPROT:
        file = "knowledgebase/complete/uniprot_sprot"
    url = f"{mirror.rstrip('/')}/{file}.fasta.gz"
    packed, version = (fasta.with_name(f".{name}.{end}") for end in ("part", "version"))
    fasta.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(fasta.with_name(f".{name}.lock")):
        while not _download(url, packed, version):
            pass
        try:
            _unpack(packed, fasta)
        except InputError as error:
            packed.unlink()
            raise ContactfoldError(f"{error}; run again to download it anew") from error
        packed.unlink()
        version.unlink()


def _download(url: str, packed: Path, version: Path) -> bool:
    """Tell whether the file is whole. A break after some progress is no failure."""
    before = _size(packed)
    headers = {"Accept-Encoding": "identity"}
    if before and _size(version):
        # Should UniProt have a new release by now, the server starts over.
        headers |= {"Range": f"bytes={before}-", "If-Range": version.read_text()}
    try:
        with request(url, headers=headers, expected=(_PAST_THE_END,)) as response:
            if response.status_code == _PAST_THE_END:
                return True
            said, resumed = response.headers, response.status_code == _PARTIAL
            with packed.open("ab" if resumed else "wb") as file:
                if not resumed:
                    version.write_text(
                        said.get("ETag") or said.get("Last-Modified", "")
                    )
                total = file.tell() + int(said.get("Content-Length", 0))
                for piece in response.iter_content(_PIECE_BYTES):
                    file.write(piece)
                    progress.report("downloading, MiB", file.tell() >> 20, total >> 20)
    except UnavailableError:
        if _size(packed) <= before:
            raise
        return False
    return True


def _unpack(packed: Path, fasta: Path) -> None:
    """Decompress, which also checks the archive's checksum."""
    source = Source(f"the download of {fasta.stem}", packed)
    with whole_file(fasta) as scratch, scratch.open("wb") as file:
        for piece in source.pieces(_PIECE_BYTES):
            if not file.tell() and not piece.startswith(b">"):
                break
            file.write(piece)
            progress.report("unpacking", 0, 1)
        if not file.tell():
            raise source.error(None, "not a FASTA file")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
