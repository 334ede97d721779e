"""What a caller sees who has only the protos."""

import gzip
import json
import re
import shutil
import subprocess

import grpc
import numpy as np
import pytest
from google.rpc.error_details_pb2 import BadRequest
from grpc_status import rpc_status

import contactfold
from benchmarks.servers import wait_until
from benchmarks.synthetic import coupled_rows, flat_text
from contactfold.v1 import gateway_pb2 as pb
from contactfold.v1.classification_pb2 import ClassifyRequest
from contactfold.v1.classification_pb2_grpc import ClassificationServiceStub
from contactfold.v1.coevolution_pb2 import CoevolveRequest
from contactfold.v1.coevolution_pb2_grpc import CoevolutionServiceStub
from tests.samples import PLANTED, ROOT, UBIQUITIN, doc_blocks, require

MI = {"method": "METHOD_MI"}
ALIGNED = {"alignment_file": b"MKVLEWRDF\nMRVL-WRDF\n"}


@pytest.fixture
def stub(lasting, gateway):
    return lasting.stub(gateway)


def predict(stub, *requests, **options):
    return list(stub.Predict((pb.PredictRequest(**one) for one in requests), **options))


def ranked(responses):
    return [contact for one in responses for contact in one.ranking.contacts]


def violated_field(call):
    with pytest.raises(grpc.RpcError) as raised:
        call()
    assert raised.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    detail = BadRequest()
    rpc_status.from_call(raised.value).details[0].Unpack(detail)
    return detail.field_violations[0].field


def test_a_sequence_gives_progress_then_plain_contacts(stub):
    responses = predict(stub, {"input": {"sequence": UBIQUITIN.lower()}})
    parts = " ".join(one.WhichOneof("part") for one in responses)
    assert re.fullmatch("(progress )+summary ranking", parts)
    expected = contactfold.predict(UBIQUITIN).top()
    assert len(ranked(responses)) == len(expected) == 5 * 76
    best = ranked(responses)[0]
    assert (best.i, best.j, best.residue_i, best.residue_j) == expected[0][:4]


def test_a_compressed_file_may_come_in_pieces(stub, family):
    packed = gzip.compress(family.read_bytes())
    first = {
        "input": {"alignment_file": packed[:99]},
        "options": MI,
        "view": {"top": 4},
    }
    responses = predict(stub, first, {"input": {"alignment_file": packed[99:]}})
    assert {(one.i, one.j) for one in ranked(responses)} == PLANTED


def test_the_largest_results_fit_default_message_limits(stub):
    file = flat_text(coupled_rows(5, 1500)[0]).encode()
    view = {"top": 300_000, "arrays": True}
    responses = predict(
        stub, {"input": {"alignment_file": file}, "options": MI, "view": view}
    )
    data = b"".join(one.array.data for one in responses if one.array.name == "score")
    score, contacts = np.frombuffer(data, "<f4").reshape(1500, 1500), ranked(responses)
    assert len(contacts) == 300_000
    assert contacts[-1].score == score[contacts[-1].i - 1, contacts[-1].j - 1]
    assert max(one.ByteSize() for one in responses) < 1.01 * 2**20


@pytest.mark.parametrize(
    ("message", "field"),
    [
        ({}, "input.sequence"),
        ({"input": {"sequence": "MK?VL"}}, "input.sequence"),
        ({"input": {"sequence": "ACGT" * 9}}, "input.sequence"),
        ({"input": {"sequence": "MKW" * 2000}}, "input.sequence"),
        ({"input": {"sequence": "/etc/hostname"}}, "input.sequence"),
        ({"input": {"sequence": "MKV", "warnings": ["x"] * 17}}, "input.warnings"),
        ({"input": {"alignment_file": b""}}, "input.alignment_file"),
        ({"input": {"alignment_file": b"MKVL\nMK\n"}}, "input.alignment_file"),
        ({"input": {"sequence": "WW", **ALIGNED}}, "input.alignment_file"),
        (
            {"input": {"alignment_file": gzip.compress(b"#" + b" " * 9999) * 4000}},
            "input.alignment_file",
        ),
        (
            {"input": {"sequence": "AC", "alignment_rows": b"\0\1\2"}},
            "input.alignment_rows",
        ),
        (
            {"input": {"sequence": "AC", "alignment_rows": b"\0\1\2\77"}},
            "input.alignment_rows",
        ),
        (
            {"input": {"sequence": "AC", "alignment_rows": b"\1\1"}},
            "input.alignment_rows",
        ),
        ({"input": ALIGNED, "options": {"method": 99}}, "options.method"),
        ({"input": {"sequence": "MKVLEW"}, "options": MI}, "method"),
        ({"input": ALIGNED, "options": {"search": {}}}, "options.search.database"),
        (
            {"input": ALIGNED, "options": {"search": {"database": "/"}}},
            "search.database",
        ),
        (
            {"input": ALIGNED, "options": {"search": {"database": "a", "evalue": 0}}},
            "options.search.evalue",
        ),
        ({"input": ALIGNED, "view": {"top": 2**31}}, "view.top"),
    ],
    ids=lambda value: repr(value)[:50],
)
def test_a_bad_request_names_its_field_and_harms_no_other(stub, message, field):
    assert violated_field(lambda: predict(stub, message)) == field
    assert ranked(predict(stub, {"input": ALIGNED, "options": MI}))


def test_an_upload_stops_at_the_limit(stub):
    pieces = [{"input": {"alignment_file": b"MKV\n" * 2**20}}] * 9
    assert violated_field(lambda: predict(stub, *pieces)) == "input"


def test_bytes_that_are_no_message(lasting, gateway):
    method = lasting.channel(gateway.address).unary_unary(
        "/contactfold.v1.GatewayService/GetJob"
    )
    assert violated_field(lambda: method(b"\xff\xff")) == "request"


@pytest.mark.parametrize(
    ("array", "field"),
    [
        ({"shape": [2, 2], "data": b"\0\1\0"}, "array.data"),
        ({"shape": [1, 2], "data": b"\0\1\0"}, "array.data"),
        ({"shape": [2**30, 2**30]}, "array"),
        ({"shape": [-1, 2]}, "array.shape"),
        ({"shape": [4], "data": b"\0\1\0\1"}, "array"),
        ({"shape": [1, 2], "data": b"\0\24"}, "array"),
    ],
)
def test_a_stage_checks_its_own_requests(lasting, workers, array, field):
    stub = CoevolutionServiceStub(lasting.channel(workers["coevolution"].address))
    chunk = {"name": "rows", "data_type": "DATA_TYPE_UINT8", **array}
    request = CoevolveRequest(array=chunk)
    assert violated_field(lambda: list(stub.Coevolve(iter([request])))) == field


@pytest.mark.parametrize(
    ("sequence", "rows", "field"),
    [("mk-v", 0, "sequence"), ("AC", 2, "array"), ("AA", 4097, "array")],
)
def test_classification_checks_its_request(lasting, workers, sequence, rows, field):
    stub = ClassificationServiceStub(lasting.channel(workers["classification"].address))
    chunk = {"name": "rows", "data_type": "DATA_TYPE_UINT8", "shape": [rows, 2]}
    request = ClassifyRequest(
        sequence=sequence, array=chunk | {"data": bytes(2 * rows)} if rows else None
    )
    assert violated_field(lambda: list(stub.Classify(iter([request])))) == field


def test_homologues_come_as_a3m_text(stub):
    request = pb.FindHomologuesRequest(
        sequence=UBIQUITIN.lower(), search={"database": "proteins"}
    )
    text = b"".join(one.array.data for one in stub.FindHomologues(request)).decode()
    assert text.startswith(f">query\n{UBIQUITIN}\n>")
    assert text.count(">relative") > 20


def test_logs_follow_a_request_and_hold_no_sequence(stub, gateway, workers):
    predict(
        stub, {"input": {"sequence": UBIQUITIN}}, metadata=[("x-request-id", "r-42")]
    )
    violated_field(lambda: predict(stub, {"input": {"sequence": UBIQUITIN, **ALIGNED}}))
    for server in (gateway, workers["classification"]):
        wait_until(
            lambda s=server: "r-42" in [e["request_id"] for e in s.events("call")], 30
        )
        assert UBIQUITIN[:8] not in server.log.read_text()
        assert all(map(json.loads, server.log.read_text().splitlines()))
        assert server.metric("contactfold_calls_total", code="OK") >= 1


def test_the_documented_grpcurl_call(gateway):
    require(shutil.which("grpcurl"), "grpcurl")
    [command] = [one for one in doc_blocks("services.md", "sh") if "grpcurl" in one]
    command = command.replace("127.0.0.1:50051", gateway.address)
    best = contactfold.predict(UBIQUITIN).top(1)[0]
    by_reflection = re.sub(r"-import-path \S+ -proto \S+", "", command)
    assert by_reflection != command
    for line in (command, by_reflection):
        printed = subprocess.check_output(line, shell=True, cwd=ROOT, text=True)
        assert re.search(r'"i": (\d+),\s+"j": (\d+)', printed).groups() == tuple(
            map(str, best[:2])
        )


def test_the_node_example(gateway, family):
    require(
        shutil.which("node") and (ROOT / "examples/node/node_modules").exists(),
        "Node.js",
    )

    def pairs(given):
        command = ["node", ROOT / "examples/node/predict.js", gateway.address, given]
        lines = subprocess.check_output(command, text=True).splitlines()
        return [tuple(map(int, line.split()[:2])) for line in lines]

    assert pairs(UBIQUITIN) == [c[:2] for c in contactfold.predict(UBIQUITIN).top(10)]
    assert set(pairs(family)[:4]) == PLANTED
