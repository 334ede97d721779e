import gzip
import io
import json
import os
import textwrap
from threading import Event

import numpy as np
import psutil
import pytest
from Bio import AlignIO
from pyhmmer import easel, plan7

import contactfold
from contactfold import progress
from contactfold.alignment import hmmer
from contactfold.alignment.screen import Screen
from contactfold.errors import CancelledError
from contactfold.formats.targets import find_targets
from contactfold.protein.alphabet import decode
from tests.samples import UBIQUITIN, random_sequence
from tests.search.databases import (
    fasta_text,
    hhsuite_database,
    hit_names,
    mmseqs_database,
    relatives,
    run_program,
)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(hmmer, "_BLOCK_BYTES", 5000)


@pytest.mark.parametrize(
    ("iterations", "evalue", "threads"), [(1, 1e-3, 2), (3, 1e-3, 1), (8, 1e-8, 2)]
)
def test_finds_what_jackhmmer_finds(
    database, small_blocks, iterations, evalue, threads
):
    folder = database.parent
    (folder / "query").write_text(f">query\n{UBIQUITIN}\n")
    options = ["-N", iterations, "--incE", evalue, "--incdomE", evalue, "-A", "theirs"]
    run_program("jackhmmer", *options, "query", database, folder=folder)
    query, *theirs = AlignIO.read(folder / "theirs", "stockholm")
    columns = [k for k, letter in enumerate(query.seq) if letter.isalpha()]

    ours = contactfold.align(
        UBIQUITIN,
        database=database,
        iterations=iterations,
        evalue=evalue,
        threads=threads,
    )
    rows = map(decode, ours.target.alignment.rows[1:])
    assert len(theirs) > 20
    assert [*zip(hit_names(ours), rows, strict=True)] == [
        (hit.id, "".join(hit.seq[k] for k in columns)) for hit in theirs
    ]
    assert ours.target.insertions > 0
    assert b" made up OX=" in ours.a3m


@pytest.mark.parametrize("length", [8, 76, 127, 128, 400])
def test_the_screen_keeps_all_that_hmmer_would_pass_and_little_else(length):
    amino, rng = easel.Alphabet.amino(), np.random.default_rng(length)
    query = easel.TextSequence(name="q", sequence=random_sequence(length)).digitize(
        amino
    )
    model = plan7.Builder(amino).build(query, plan7.Background(amino))[0]
    sequences = [
        random_sequence(n, 1 + k) for k, n in enumerate(rng.geometric(0.004, 2000))
    ]
    text = "".join(
        f">{k} a>b\n{textwrap.fill(one, 60)}\n" for k, one in enumerate(sequences)
    )

    def passed(text):
        file = easel.SequenceFile(
            io.BytesIO(text), "fasta", digital=True, alphabet=amino
        )
        block = file.read_block()
        # With the later filters off, every sequence that passes the first is listed.
        lenient = plan7.Pipeline(amino, F2=1, F3=1, bias_filter=False, E=1e9)
        return [hit.name for hit in lenient.search_hmm(model, block)], len(block)

    survivors, count = Screen.of(model).survivors(text.encode())
    (expected, _), (found, kept) = passed(text.encode()), passed(survivors)
    assert len(expected) > 5
    assert found == expected
    assert kept < count / 5 == 400


@pytest.mark.parametrize(
    "save",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: (
            text.replace("\n", "\r").replace("made", "m\xe9").encode("latin-1")
        ),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: f"\n\n{text}".replace("\n>", "*\n\n>", 1000)[3:].encode(),
        lambda text: f"{text.rstrip()}\n>empty\n>giant\n{'A' * 100_001}".encode(),
    ],
    ids=["gzip", "CR and Latin-1", "Windows", "stops and blank lines", "odd records"],
)
def test_a_database_as_users_save_it(database, small_blocks, save):
    clean = contactfold.align(UBIQUITIN, database=database, iterations=1)
    database.write_bytes(save(fasta_text()))
    found = contactfold.align(UBIQUITIN, database=database, iterations=1)
    assert {name.split("/")[0] for name in hit_names(found)} == {
        name.split("/")[0] for name in hit_names(clean)
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "does not begin with >NAME"),
        (b"\x00\x01binary", "does not begin with >NAME"),
        (b">a\nMKV-LA!\n", "not protein FASTA"),
        (gzip.compress(fasta_text().encode())[:-99], "cut off"),
    ],
    ids=["empty", "binary", "odd letters", "cut off"],
)
def test_a_bad_database_is_named(run, database, content, cause):
    database.write_bytes(content)
    ran = run("align", UBIQUITIN, "--database", database, "-o", database.parent)
    assert ran.code == 2
    assert cause in ran.err
    assert database.name in ran.err


@pytest.mark.parametrize("make", [hhsuite_database, mmseqs_database])
def test_other_programs_search_their_own_databases(make, tmp_path):
    prefix, known = make(tmp_path / "my databases"), relatives()
    found = contactfold.align(UBIQUITIN, database=prefix.parent, iterations=2)
    lines = found.a3m.decode().split("\n")
    assert found.depth > 8
    for name, row in zip(hit_names(found), lines[3::2], strict=True):
        assert row.replace("-", "").upper() in known[name]

    stranger = contactfold.align(
        random_sequence(80, 9999), database=prefix, iterations=1
    )
    assert stranger.depth == 1


def test_a_missing_or_failing_program_is_named(tmp_path, monkeypatch):
    prefix = hhsuite_database(tmp_path / "private")
    (prefix.parent / "db_a3m.ffdata").unlink()
    with pytest.raises(contactfold.ContactfoldError, match="hhblits ended") as raised:
        contactfold.align(UBIQUITIN, database=prefix)
    assert "private" not in str(raised.value)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(contactfold.ContactfoldError, match="install HH-suite"):
        contactfold.align(UBIQUITIN, database=prefix)


def test_cancelling_ends_the_program(tmp_path):
    prefix, stop = mmseqs_database(tmp_path / "db"), Event()
    before = psutil.Process().children()

    def stop_once_running(activity, *_):
        if activity == "mmseqs":
            stop.set()

    with (
        progress.cancelled_by(stop),
        progress.listening(stop_once_running),
        pytest.raises(CancelledError),
    ):
        contactfold.align(UBIQUITIN, database=prefix)
    assert psutil.Process().children() == before


def test_the_cache_is_keyed_by_query_database_and_settings(database, tmp_path):
    def searches(query=UBIQUITIN, **options):
        heard = set()
        with progress.listening(lambda activity, *_: heard.add(activity)):
            found = contactfold.align(query, database=database, **options)
        assert found.depth > 1
        return "search, round 1" in heard

    assert searches(no_cache=True)
    assert not (tmp_path / "home").exists()
    assert searches()
    assert not searches()
    assert not searches(min_coverage=0.9)
    assert searches(UBIQUITIN[1:])
    assert searches(iterations=2)
    assert searches(evalue=0.01)
    for stored in (tmp_path / "home/searches").iterdir():
        stored.write_bytes(stored.read_bytes()[:50])
    assert searches()
    os.utime(database, (0, 0))
    assert searches()


def test_no_hit_gives_one_row_and_a_warning(run, database, tmp_path):
    query = f">orphan\n{random_sequence(50, 9999)}\n"
    ran = run("align", query, "--database", database, "-o", tmp_path)
    assert (ran.code, (tmp_path / "orphan/orphan.a3m").read_text()) == (0, query)
    assert "holds no homologue" in ran.err
    ran = run("predict", query, "--database", database, "--method=mi", "-o", tmp_path)
    assert ran.code == 2
    assert "the search found none" in ran.err


@pytest.mark.parametrize(
    "query", [f">consensus\n{UBIQUITIN}", ">one\nM", ">rare\nmqUfXkBltgk"]
)
def test_what_is_written_reads_back(database, tmp_path, query):
    found = contactfold.align(query, database=database, output=tmp_path)
    [pending] = find_targets([found.path(tmp_path)])
    assert pending.name == found.name
    np.testing.assert_array_equal(
        pending.load().alignment.rows, found.target.alignment.rows
    )


def test_predicting_with_a_database_is_aligning_and_then_predicting(
    run, database, tmp_path
):
    query = f">ubiquitin\n{UBIQUITIN}"
    search = ("--database", database, "--min-coverage=0.8")
    run("align", query, *search, "-o", tmp_path)
    options = ("--model=small", "--format=csv", "-o")
    run("predict", query, *search, *options, tmp_path / "one")
    msa = tmp_path / "ubiquitin/ubiquitin.a3m"
    run("predict", msa, *options, tmp_path / "two")
    one, two = (tmp_path / name / "ubiquitin" for name in ("one", "two"))
    assert (one / "contacts.csv").read_text() == (two / "contacts.csv").read_text()
    record = json.loads((one / "run.json").read_text())
    assert record["options"]["search"]["min_coverage"] == 0.8
    assert record["depth"] == msa.read_text().count(">") > 20
    assert not record["used_only_query"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--database=absent", "is no FASTA file"),
        ("--database=", "expected a name or a path"),
        ("--database=swissprot", "database fetch"),
        ("--min-coverage=0.5", "name a database"),
        ("--database={} --min-coverage=50", "not a share from 0 to 1"),
        ("--database={} --evalue=nan", "evalue"),
        ("--database={} --iterations=0", "iterations"),
        ("--database={} --no-msa", "exclude each other"),
        ("--msa-server={}", "takes a URL"),
    ],
)
def test_bad_options_are_refused(run, database, options, cause):
    words = [word.format(database) for word in options.split()]
    ran = run("predict", UBIQUITIN, *words, "-o", database.parent)
    assert ran.code == 2
    assert cause in ran.err
