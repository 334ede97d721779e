import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import pytest

import contactfold
from benchmarks.servers import wait_until
from contactfold.errors import (
    BusyError,
    ConflictError,
    NotFoundError,
    PreconditionError,
)
from contactfold.formats.targets import find_targets
from contactfold.gateway.database import Database, format_version
from contactfold.gateway.job_run import stored_request
from contactfold.gateway.store import JobStore
from contactfold.options import Method, Settings
from contactfold.rpc.predictions import decode_prediction
from contactfold.v1 import gateway_pb2 as pb
from tests.samples import UBIQUITIN
from tests.serving.steered import HELD


def stored_keys(servers):
    with closing(sqlite3.connect(servers.folder / "jobs.sqlite")) as database:
        return {
            key for (key,) in database.execute("SELECT key FROM contactfold_values")
        }


def test_an_idempotency_key_makes_one_job(gateway, family):
    client = contactfold.Client(gateway.address)

    def submit(seed):
        return client.submit(family, method="mi", seed=seed, idempotency_key="k").id

    with ThreadPoolExecutor(6) as pool:
        [job_id] = set(pool.map(submit, [1] * 6))
    client.wait(job_id)
    assert submit(1) == job_id
    with pytest.raises(ConflictError):
        submit(2)


def test_a_jobs_life(servers, family):
    server = servers.start(
        "gateway", "coevolution", "--job-concurrency=1", "--max-jobs=3"
    )
    client, stub = contactfold.Client(server.address), servers.stub(server)
    running, queued, last = (
        client.submit(family, method="mi", seed=HELD + k) for k in range(3)
    )
    watched = stub.WatchJob(pb.WatchJobRequest(id=running.id))
    assert any(one.job.progress.activity == "held" for one in watched)
    assert client.job(queued.id).state == "queued"

    with pytest.raises(grpc.RpcError) as full:
        stub.SubmitJob(iter([pb.SubmitJobRequest(input={"sequence": UBIQUITIN})]))
    assert full.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    with pytest.raises(grpc.RpcError) as early:
        list(stub.GetJobResult(pb.GetJobResultRequest(id=running.id)))
    assert early.value.code() == grpc.StatusCode.FAILED_PRECONDITION

    first = stub.ListJobs(pb.ListJobsRequest(page_size=2))
    second = stub.ListJobs(
        pb.ListJobsRequest(page_size=2, page_token=first.next_page_token)
    )
    assert [job.id for job in (*first.jobs, *second.jobs)] == [
        last.id,
        queued.id,
        running.id,
    ]
    assert not second.next_page_token

    client.delete(queued.id)
    assert client.cancel(running.id).state == "cancelled"
    assert list(watched)[-1].job.state == pb.JOB_STATE_CANCELLED
    # The one slot is free again only if the cancelled work really stopped.
    wait_until(lambda: len(server.events("held")) == 2)
    servers.gate.touch()
    assert client.result(last.id).depth == 300
    assert [one["seed"] for one in server.events("computed") if one["seed"]] == [
        HELD + 2
    ]
    with pytest.raises(PreconditionError, match="cancelled"):
        client.result(running.id)
    with pytest.raises(NotFoundError):
        client.job(queued.id)

    failed = client.wait(client.submit(UBIQUITIN).id)
    assert (failed.state, failed.error) == (
        "failed",
        "this gateway was given no classification worker",
    )
    assert stored_keys(servers) == {"result"}
    client.delete(last.id)
    assert stored_keys(servers) == set()


def test_retention_removes_ended_jobs_only(servers, family):
    server = servers.start("gateway", "coevolution", "--retention-days=0.000001")
    client = contactfold.Client(server.address)
    held, _ = (client.submit(family, method="mi", seed=seed) for seed in (HELD, 0))
    wait_until(lambda: [job.id for job in client.jobs()] == [held.id])
    assert stored_keys(servers) == {"input"}


def test_a_job_stored_but_never_queued_still_runs(servers, family):
    database = Database(servers.database)
    request = stored_request(find_targets([family])[0].load(), Settings(Method.MI))
    job = JobStore(database, 1).create("", "", "family", request)
    with pytest.raises(BusyError):
        JobStore(database, 1).create("", "", "family", request)
    with pytest.raises(PreconditionError, match="another gateway"):
        Database(servers.database)
    database.close()

    server = servers.start("gateway", "coevolution")
    assert contactfold.Client(server.address).result(job.id).depth == 300


def test_a_newer_format_is_refused_untouched(tmp_path):
    database = Database(url := f"sqlite:///{tmp_path}/jobs.sqlite")
    database.execute(format_version.update().values(version=99))
    database.close()
    with pytest.raises(PreconditionError, match="version 99"):
        Database(url)
    assert (tmp_path / "jobs.sqlite").stat().st_mode & 0o077 == 0


def test_a_stored_result_that_names_no_rows_read_used_only_the_query():
    stored = [
        pb.GetJobResultResponse(
            summary={"sequence": "M", "depth": 300, "runtime": {"classification": {}}}
        ),
        pb.GetJobResultResponse(
            array={"name": "score", "data_type": 4, "shape": [1, 1], "data": bytes(4)}
        ),
    ]
    assert decode_prediction(stored).used_only_query
