"""Reports, exports, complexes and scans, by a client made from the protos alone."""

import json
from collections import defaultdict

import grpc
import numpy as np
import pytest

import contactfold
from contactfold.v1 import gateway_pb2 as pb
from tests.samples import PLANTED, UBIQUITIN, pdb_text, random_atoms

SMALL, GREMLIN = {"model": "MODEL_SMALL"}, {"method": "METHOD_GREMLIN"}


@pytest.fixture
def stub(servers, gateway):
    return servers.stub(gateway)


def files_of(responses):
    files = defaultdict(bytes)
    for one in responses:
        if one.HasField("file"):
            files[one.file.name] += one.file.data
    return files


def test_two_alignments_are_paired_and_their_files_sent(stub, partners, tmp_path):
    local = contactfold.predict(msa=partners, method="gremlin", output=tmp_path)
    native = pdb_text(local.sequence[:20], random_atoms(20))
    native += pdb_text(local.sequence[20:], random_atoms(20, 1), chain="B")
    first, second = (path.read_bytes() for path in partners)
    view = {"top": 4, "formats": ["csv", "html", "potts"], "native": native.encode()}
    requests = [
        pb.PredictRequest(
            input={"alignment_file": first[:99]}, options=GREMLIN, view=view
        ),
        pb.PredictRequest(input={"alignment_file": second, "chain": 1}),
        pb.PredictRequest(input={"alignment_file": first[99:]}),
    ]
    responses = list(stub.Predict(iter(requests)))
    [summary] = [one.summary for one in responses if one.HasField("summary")]
    assert (summary.chains.breaks, summary.paired_rows) == ([20], 299)
    labels = {
        (c.label_i[3:], c.label_j[3:])
        for one in responses
        for c in one.ranking.contacts
    }
    assert labels == {(str(i), str(j - 20)) for i, j in PLANTED}

    files = files_of(responses)
    assert (
        (tmp_path / local.name / "interface.csv")
        .read_bytes()
        .startswith(files["interface.csv"])
    )
    assert b"In your structure" in files["report.html"]
    assert "between" in json.loads(files["evaluation.json"])["mean"]
    assert files["potts.npz"].startswith(b"PK")


def test_a_jobs_result_comes_in_any_format(stub, gateway, family):
    job = (client := contactfold.Client(gateway.address)).submit(family, method="mi")
    best = client.result(job.id).top(1)[0]
    request = pb.GetJobResultRequest(id=job.id, view={"formats": ["psicov"], "top": 1})
    expected = f"{best.i} {best.j} 0 8 {best.score:.6f}\n"
    assert files_of(stub.GetJobResult(request)) == {
        "contacts.psicov": expected.encode()
    }


def test_a_scan_is_the_embedded_one(stub, gateway, family):
    expected = contactfold.mutate(family, model="small")
    found = contactfold.Client(gateway.address).mutate(family, model="small")
    np.testing.assert_allclose(found.effect, expected.effect, atol=1e-3)

    mutant = f"{expected.sequence[4]}5W"
    input = {"alignment_file": family.read_bytes()}
    request = pb.ScanMutationsRequest(
        input=input, options=SMALL, mutants=[mutant], files=True
    )
    responses = list(stub.ScanMutations(iter([request])))
    [scored] = [one for response in responses for one in response.mutants.mutants]
    assert scored.effect == pytest.approx(expected.score(mutant)[0].effect, abs=1e-3)
    assert files_of(responses)["substitutions.csv"].count(b"\n") == 1 + 40 * 19


def test_contacts_are_converted(stub):
    head = pb.ConvertContactsRequest(
        file={"name": "../other.psicov", "data": b"3 15 0"},
        sequence=UBIQUITIN,
        view={"formats": ["evcouplings"]},
    )
    rest = pb.ConvertContactsRequest(file={"data": b" 8 0.5\n"})
    files = files_of(stub.ConvertContacts(iter([head, rest])))
    assert files == {"evcouplings.csv": b"i,A_i,j,A_j,fn,cn\n3,I,15,L,0,0.5\n"}


@pytest.mark.parametrize(
    ("method", "request_", "cause"),
    [
        ("Predict", pb.PredictRequest(view={"formats": ["pdf"]}), "not one of"),
        (
            "Predict",
            pb.PredictRequest(input={"sequence": "MKV", "chains": {"breaks": [3]}}),
            "breaks",
        ),
        (
            "Predict",
            pb.PredictRequest(input={"sequence": "MKV"}, view={"native": b"?"}),
            "view.native",
        ),
        (
            "ScanMutations",
            pb.ScanMutationsRequest(input={"sequence": "MKV"}, mutants=["A2R"]),
            "has K2",
        ),
        (
            "ConvertContacts",
            pb.ConvertContactsRequest(file={"name": "a.npz"}),
            "not an npz",
        ),
    ],
)
def test_bad_requests_name_their_cause(stub, method, request_, cause):
    with pytest.raises(grpc.RpcError) as raised:
        list(getattr(stub, method)(iter([request_])))
    assert raised.value.code() is grpc.StatusCode.INVALID_ARGUMENT
    assert cause in raised.value.details()
