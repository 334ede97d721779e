"""Against a stand-in that speaks as the server of ColabFold's client does."""

import io
import json
import tarfile
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs

import pytest

import contactfold
from contactfold.alignment import msa_server
from tests.samples import UBIQUITIN
from tests.search.databases import hit_names
from tests.serving.conftest import running_servers

QUERY = f">101\n{UBIQUITIN}\n"
FILES = {
    "bfd.mgnify30.metaeuk30.smag30.a3m": f"{QUERY}>soil\t80\n--{UBIQUITIN[2:]}\n\0",
    "uniref.a3m": f"{QUERY}>UniRef100_A\t150\t0.9\nMkk{UBIQUITIN[1:]}\n\0",
    "../msa.sh": "not for us",
}


def archive(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


@pytest.fixture
def stand_in(serve_http, monkeypatch):
    monkeypatch.setattr(msa_server, "_FIRST_WAIT", 0.001)

    def start(statuses, result=None):
        calls, statuses = [], iter(statuses)

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                form = self.rfile.read(int(self.headers["Content-Length"])).decode()
                calls.append((self.path, parse_qs(form)))
                self.send_ticket()

            def do_GET(self):
                calls.append(self.path)
                if self.path == "/api/result/download/T1":
                    return self.send(200, result or archive(FILES))
                return self.send_ticket()

            def send_ticket(self):
                status = next(statuses)
                if isinstance(status, int):
                    return self.send(status, b"<html>")
                ticket = json.dumps({"id": "T1", "status": status}).encode()
                return self.send(429 if status == "RATELIMIT" else 200, ticket)

            def send(self, code, body):
                self.send_response(code)
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(body)

        return serve_http(Handler) + "/api/", calls

    return start


def test_the_protocol(stand_in):
    url, calls = stand_in(["RATELIMIT", "PENDING", "RUNNING", "COMPLETE"])
    found = contactfold.align(UBIQUITIN, msa_server=url)
    assert hit_names(found) == ["UniRef100_A", "soil"]
    assert found.target.insertions == 2
    submission = ("/api/ticket/msa", {"q": [QUERY], "mode": ["env"]})
    polls, download = ["/api/ticket/T1"] * 2, "/api/result/download/T1"
    assert calls == [submission, submission, *polls, download]
    assert contactfold.align(UBIQUITIN, msa_server=url).a3m == found.a3m
    assert len(calls) == 5


@pytest.mark.parametrize(
    ("statuses", "result", "cause"),
    [
        (["MAINTENANCE"], None, "answered 'MAINTENANCE'"),
        (["PENDING", "ERROR"], None, "answered 'ERROR'"),
        ([200], None, "is it a ColabFold MSA server"),
        ([307], None, "307"),
        ([503], None, "503"),
        (["COMPLETE"], archive(FILES)[:-40], "a whole archive"),
        (["COMPLETE"], archive({"other": ""}), "did not send uniref.a3m"),
        (["COMPLETE"], archive({"uniref.a3m": f"{QUERY}>short\nMKV\n"}), "ragged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_failures_are_explained(run, stand_in, tmp_path, statuses, result, cause):
    url, calls = stand_in(statuses, result)
    secret = url.replace("//", "//me:hunter2@")
    ran = run("align", UBIQUITIN, "--msa-server", secret, "-o", tmp_path)
    assert ran.code
    assert cause in ran.err
    assert "hunter2" not in ran.err
    assert "elsewhere" not in str(calls)
    assert not (tmp_path / "home").exists()


def test_a_password_is_not_recorded(run, stand_in, tmp_path):
    url = stand_in(["COMPLETE"])[0].replace("//", "//me:hunter2@")
    options = ("--msa-server", url, "--method=mi", "-o", tmp_path)
    assert run("predict", f">u\n{UBIQUITIN}", *options).code == 0
    record = (tmp_path / "u/run.json").read_text()
    assert "127.0.0.1" in record
    assert "hunter2" not in record


def test_the_client_asks_the_msa_server_and_the_gateway_never_does(stand_in, tmp_path):
    url, _ = stand_in(["COMPLETE"])
    with running_servers(tmp_path) as servers:
        address = servers.start("gateway", "coevolution").address
        prediction = contactfold.predict(
            UBIQUITIN, msa_server=url, method="mi", server=address
        )
    assert prediction.depth == 3
    assert prediction.settings.search is None
