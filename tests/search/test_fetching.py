import gzip
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import pytest

import contactfold
from contactfold.alignment import fetching
from tests.samples import UBIQUITIN
from tests.search.databases import fasta_text

PACKED = gzip.compress(fasta_text().encode())


@pytest.fixture
def mirror(serve_http, monkeypatch):
    """Serves one file with ranges. Each entry of `breaks` cuts one answer short."""
    monkeypatch.setattr(fetching, "_PIECE_BYTES", 1000)
    state = SimpleNamespace(file=PACKED, breaks=[], starts=[], paths=set())

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            tag, start = f'"{hash(state.file)}"', 0
            if self.headers["If-Range"] == tag:
                start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
            state.starts.append(start)
            state.paths.add(self.path)
            self.send_response(206 if start else 200)
            self.send_header("ETag", tag)
            self.send_header("Content-Length", len(state.file) - start)
            self.end_headers()
            self.wfile.write(
                state.file[start:][: state.breaks.pop(0) if state.breaks else None]
            )

    state.url = serve_http(Handler)
    return state


def test_a_fetched_database_is_searched_by_name(run, mirror):
    ran = run("database", "fetch", "SwissProt", "--mirror", mirror.url)
    fasta = Path(ran.out.strip())
    assert fasta.read_text() == fasta_text()
    assert mirror.paths == {"/knowledgebase/complete/uniprot_sprot.fasta.gz"}
    assert not [*fasta.parent.glob("*.part")]
    assert contactfold.align(UBIQUITIN, database="swissprot").depth > 20

    run("database", "fetch", "swissprot", "--mirror", mirror.url)
    assert len(mirror.starts) == 1
    run("database", "fetch", "swissprot", "--mirror", mirror.url, "--update")
    assert len(mirror.starts) == 2


def test_a_broken_download_resumes(mirror, tmp_path):
    mirror.breaks = [5000, 4000, 0]
    with pytest.raises(contactfold.UnavailableError):
        contactfold.fetch_database("uniref50", tmp_path, mirror=mirror.url)
    assert not (tmp_path / "uniref50.fasta").exists()
    fasta = contactfold.fetch_database("uniref50", tmp_path, mirror=mirror.url)
    assert fasta.read_text() == fasta_text()
    assert mirror.starts == [0, 5000, 9000, 9000]
    assert mirror.paths == {"/uniref/uniref50/uniref50.fasta.gz"}


def test_a_new_release_is_not_spliced_onto_the_old(mirror, tmp_path):
    mirror.breaks = [5000, 0]
    with pytest.raises(contactfold.UnavailableError):
        contactfold.fetch_database("uniref90", tmp_path, mirror=mirror.url)
    mirror.file = gzip.compress(b">new\nMKV\n")
    fasta = contactfold.fetch_database("uniref90", tmp_path, mirror=mirror.url)
    assert fasta.read_text() == ">new\nMKV\n"


@pytest.mark.parametrize(
    "bad", [PACKED[:-8] + bytes(8), b"<html>"], ids=["checksum", "page"]
)
def test_a_damaged_download_leaves_the_old_copy(mirror, tmp_path, bad):
    fasta = contactfold.fetch_database("swissprot", tmp_path, mirror=mirror.url)
    mirror.file = bad
    with pytest.raises(contactfold.ContactfoldError, match="download it anew"):
        contactfold.fetch_database(
            "swissprot", tmp_path, mirror=mirror.url, update=True
        )
    assert fasta.read_text() == fasta_text()
