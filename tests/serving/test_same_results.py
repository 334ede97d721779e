"""The same cases in this process, through separate servers, and as jobs."""

import json
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

import contactfold
from benchmarks.synthetic import coupled_rows, flat_text
from contactfold.protein.distogram import Distogram
from contactfold.rpc.records import split
from tests.samples import UBIQUITIN, doc_blocks

CASES = {
    "sequence": (f">ubiquitin\n{UBIQUITIN}", {}),
    "rare letters": (">odd\nmkvlUewBrdfg*", {}),
    "one residue": (">one\nM", {}),
    "fusion with rows": ("family", {}),
    "no msa": ("family", {"no_msa": True}),
    "gremlin": ("family", {"method": "gremlin", "seed": 7}),
    "small": ("family", {"model": "small"}),
    "psicov": ("family", {"method": "psicov"}),
    "shallow": (">a\nMKVLEWRDF\n>b\nMRqqVL-WRDF", {"method": "gremlin"}),
    "larger than a message": ("wide", {"method": "mi"}),
    "epcmap": ("family", {"method": "epcmap", "decoys": 20, "keep": 4, "seed": 3}),
    "cmappro": (f">u\n{UBIQUITIN}", {"method": "cmappro"}),
    "folded": (UBIQUITIN[:35], {"model": "small", "fold": True, "models": 2}),
    "complex": (
        f">c/3-32:/5-24\n{UBIQUITIN[:30]}:{UBIQUITIN[40:60]}",
        {"model": "small"},
    ),
    "potts": ("family", {"method": "gremlin", "format": "potts"}),
    "assembled": ("family", {"method": "gremlin", "fold": True, "decoys": 6}),
}


def assert_same(found, expected):
    for name in (
        "name",
        "sequence",
        "settings",
        "depth",
        "insertions",
        "neff",
        "warnings",
        "used_only_query",
    ):
        assert getattr(found, name) == getattr(expected, name)
    assert found.contacts.chains == expected.contacts.chains
    assert found.seconds.keys() == expected.seconds.keys()
    np.testing.assert_allclose(found.score, expected.score, atol=1e-5)
    assert bool(found.distogram) == bool(expected.distogram)
    for field in fields(Distogram) if expected.distogram else ():
        ours, theirs = (getattr(one.distogram, field.name) for one in (found, expected))
        np.testing.assert_allclose(ours, theirs, atol=1e-3, strict=True)
    for part in ("ensemble", "elements", "models", "potts"):
        ours, theirs = (split(getattr(one, part))[1] for one in (found, expected))
        assert ours.keys() == theirs.keys()
        for name in theirs:
            np.testing.assert_allclose(ours[name], theirs[name], atol=1e-3, strict=True)
    if expected.profile:
        assert (found.profile.frequencies == expected.profile.frequencies).all()


@pytest.fixture
def client(gateway):
    with contactfold.Client(gateway.address) as client:
        yield client


@pytest.mark.parametrize("case", CASES)
def test_embedded_remote_and_durable_agree(case, client, family):
    given, options = CASES[case]
    if given == "wide":
        family.write_text(flat_text(coupled_rows(30, 1100)[0]))
    given = family if given in ("family", "wide") else given
    embedded = contactfold.predict(given, **options)
    assert_same(client.predict(given, **options), embedded)
    assert_same(client.result(client.submit(given, **options).id), embedded)


def test_what_users_bring_reaches_the_workers(client, tmp_path):
    query = f">u\n{UBIQUITIN[:35]}"
    made = client.make_decoys(query, count=4, output=tmp_path)
    assert_same(made, contactfold.make_decoys(query, count=4))
    np.savetxt(tmp_path / "profile", np.random.default_rng(0).random((35, 20)))
    (tmp_path / "pairs.rr").write_text("2 16 0 8 0.9\n4 14 0 8 0.8\n")
    (tmp_path / "u/decoys/energies.csv").write_text("file,energy\nother.pdb,1\n")
    for name, options in (
        ("featurize", {"decoy_dir": tmp_path, "profile": tmp_path / "profile"}),
        ("fold", {"contacts": tmp_path / "pairs.rr", "decoys": 5}),
        ("fold", {"start": tmp_path / "u/decoys/decoy_00001.pdb", "model": "small"}),
    ):
        here = getattr(contactfold, name)(query, **options)
        assert_same(getattr(client, name)(query, **options), here)


def test_searches_agree(client, database, monkeypatch):
    monkeypatch.chdir(database.parent)
    database.rename("proteins")
    search = {"database": "proteins", "iterations": 2, "max_identity": 0.8}
    here = contactfold.align(UBIQUITIN, no_cache=True, **search)
    assert client.align(UBIQUITIN, **search).a3m == here.a3m

    options = search | {"model": "small"}
    embedded = contactfold.predict(UBIQUITIN, no_cache=True, **options)
    assert embedded.depth == here.depth > 20
    assert_same(client.predict(UBIQUITIN, **options), embedded)
    assert_same(client.result(client.submit(UBIQUITIN, **options).id), embedded)


def test_a_server_offers_databases_by_name_only(client, lasting):
    its_own_path = lasting.folder / "proteins.fasta"
    for ask in (client.align, client.predict):
        with pytest.raises(contactfold.InputError, match="offers proteins, not"):
            ask(UBIQUITIN, database=its_own_path)


def test_the_documented_client(gateway, manual_files):
    [block], names = doc_blocks("services.md", "python"), {}
    exec(block.replace("127.0.0.1:50051", gateway.address), names)
    assert (len(names["now"].sequence), names["later"].depth) == (76, 60)
    assert Path("results/family/contacts.csv").exists()


def test_errors_are_the_same(client):
    messages = set()
    for predict in (contactfold.predict, client.predict, client.submit):
        with pytest.raises(contactfold.InputError) as raised:
            predict(UBIQUITIN, method="gremlin")
        messages.add(str(raised.value))
    assert len(messages) == 1


def test_serve_all_gives_the_same_result(servers):
    server = servers.start("all")
    remote = contactfold.predict(UBIQUITIN, server=server.address)
    assert_same(remote, contactfold.predict(UBIQUITIN))
    assert len(server.wait_for("ready")["services"]) == 7


def test_the_command_line_writes_the_same_files(run, gateway, family, tmp_path):
    command, server = (
        ("predict", family, "--method=gremlin"),
        f"--server={gateway.address}",
    )
    run(*command, "-o", tmp_path / "here")
    run(*command, server, "-o", tmp_path / "there")
    [job_id] = run(*command, server, "--detach").out.splitlines()
    assert run("jobs", "result", job_id, server, "-o", tmp_path / "later").code == 0
    for name in ("contacts.csv", "contacts.rr", "contacts.png"):
        places = ("here", "there", "later")
        assert len({(tmp_path / p / "family" / name).read_bytes() for p in places}) == 1

    assert job_id in run("jobs", server, "list").out
    assert json.loads(run("jobs", "status", job_id, server, "--json").out)["ended"]
    assert "succeeded" in run("jobs", "cancel", job_id, server).out
    assert run("jobs", "delete", job_id, server).code == 0
    gone = run("jobs", "status", job_id, server)
    assert (gone.code, gone.err) == (2, f"error: id: there is no job '{job_id}'\n")
