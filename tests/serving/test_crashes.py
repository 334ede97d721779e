"""Real processes are struck in the middle of 50 jobs; each must end once, rightly."""

import signal
from collections import Counter

import pytest

import contactfold
from benchmarks.servers import wait_until
from benchmarks.synthetic import coupled_rows, flat_text
from tests.serving.steered import HELD

JOBS, FREE_JOBS = 50, 15


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """Each job's own alignment, and the result that it must give."""
    folder, cases = tmp_path_factory.mktemp("cases"), []
    for k in range(JOBS):
        path = folder / f"{k}.aln"
        path.write_text(flat_text(coupled_rows(40, 12 + k, seed=k)[0]))
        cases.append((path, contactfold.predict(path, method="gremlin").score))
    return cases


def midway(cases, gateway, *workers):
    """Submit every job; return when some have ended, some run and the rest wait."""
    client = contactfold.Client(gateway.address)
    ids = []
    for k, (path, _) in enumerate(cases):
        if k == FREE_JOBS:
            wait_until(lambda: states(client)["succeeded"] == FREE_JOBS)
        seed = k if k < FREE_JOBS else HELD + k
        ids.append(client.submit(path, method="gremlin", seed=seed).id)
    wait_until(lambda: all(worker.events("held") for worker in workers))
    assert states(client).keys() == {"succeeded", "running", "queued"}
    return ids


def states(client):
    return Counter(job.state for job in client.jobs())


def assert_each_ends_once(servers, cases, ids, *gateways):
    servers.gate.touch()
    client = contactfold.Client(gateways[-1].address)
    for job_id, (_, expected) in zip(ids, cases, strict=True):
        assert (client.result(job_id).score == expected).all()
    assert states(client) == {"succeeded": JOBS}

    def endings():
        return [one["job"] for g in gateways for one in g.events("job ended")]

    wait_until(lambda: len(endings()) >= JOBS)
    assert sorted(endings()) == sorted(ids)


def start_gateway(servers, *workers, **variables):
    addresses = [f"--coevolution={worker.address}" for worker in workers]
    options = ["--job-concurrency=4", "--grace-seconds=1"]
    return servers.start("gateway", *options, *addresses, **variables)


def test_the_gateway_is_killed_and_resumes_after_its_last_stage(servers, cases):
    worker = servers.start("coevolution")
    first = start_gateway(servers, worker, RECIPE="old")
    ids = midway(cases, first, worker)
    in_second_stage = {one["seed"] for one in worker.events("held")}
    first.kill()
    assert_each_ends_once(
        servers, cases, ids, first, start_gateway(servers, worker, RECIPE="old")
    )
    first_stages = [
        one["seed"] for one in worker.events("computed") if not one["method"]
    ]
    assert {first_stages.count(seed) for seed in in_second_stage} == {1}


@pytest.mark.parametrize(("before", "after"), [("old", "new"), ("new", "old")])
def test_the_recipe_changes(servers, cases, before, after):
    worker = servers.start("coevolution")
    first = start_gateway(servers, worker, RECIPE=before)
    ids = midway(cases, first, worker)
    first.kill()
    assert_each_ends_once(
        servers, cases, ids, first, start_gateway(servers, worker, RECIPE=after)
    )


def test_the_only_worker_is_killed(servers, cases):
    worker = servers.start("coevolution")
    gateway = start_gateway(servers, worker)
    ids = midway(cases, gateway, worker)
    worker.kill()
    gateway.wait_for("a worker is unavailable")
    servers.start("coevolution", f"--listen={worker.address}")
    assert_each_ends_once(servers, cases, ids, gateway)


def test_one_of_two_workers_is_killed(servers, cases):
    workers = [servers.start("coevolution") for _ in range(2)]
    gateway = start_gateway(servers, *workers)
    ids = midway(cases, gateway, *workers)
    workers[0].kill()
    assert_each_ends_once(servers, cases, ids, gateway)


def test_postgres_crashes_and_restarts(postgres, servers, cases):
    worker = servers.start("coevolution")
    gateway = start_gateway(servers, worker)
    ids = midway(cases, gateway, worker)
    postgres.crash()
    servers.gate.touch()  # Results arrive while there is nowhere to put them.
    wait_until(lambda: any(one["seed"] >= HELD for one in worker.events("computed")))
    with pytest.raises(contactfold.UnavailableError):
        contactfold.Client(gateway.address, retry_seconds=0).job(ids[0])
    postgres.start()
    assert_each_ends_once(servers, cases, ids, gateway)


@pytest.mark.parametrize(
    "ending", [signal.SIGKILL, signal.SIGTERM], ids=lambda s: s.name
)
def test_two_gateways_become_one(postgres, servers, cases, ending):
    workers = [servers.start("coevolution") for _ in range(2)]
    leaving, staying = (start_gateway(servers, worker) for worker in workers)
    staying.wait_for("ready")
    ids = midway(cases, leaving, *workers)
    leaving.process.send_signal(ending)
    assert leaving.process.wait() == (0 if ending is signal.SIGTERM else -ending)
    assert_each_ends_once(servers, cases, ids, leaving, staying)
    assert staying.events("adopted jobs")
