"""Decoys are spread over the workers, and outlive any of them."""

import numpy as np
import psutil

import contactfold
from benchmarks.servers import wait_until
from tests.samples import UBIQUITIN
from tests.serving.steered import HELD

OPTIONS = {"method": "counting", "decoys": 96, "keep": 96, "seed": HELD}
QUERY = UBIQUITIN[:30]


def test_shards_survive_a_worker_and_the_gateway(servers, workers):
    doomed, spared = (servers.start("decoys", "--threads=1") for _ in range(2))
    addresses = [f"--decoys={worker.address}" for worker in (doomed, spared)]
    addresses.append(f"--classification={workers['classification'].address}")
    gateway = servers.start("gateway", *addresses)
    with contactfold.Client(gateway.address) as client:
        job = client.submit(QUERY, **OPTIONS)
        doomed.wait_for("held")
        spared.wait_for("held")
        doomed.kill()
        wait_until(lambda: gateway.events("a worker is unavailable"))
    gateway.kill()
    servers.gate.touch()
    with contactfold.Client(servers.start("gateway", *addresses).address) as client:
        found = client.result(job.id).ensemble.decoys
    expected = contactfold.predict(QUERY, **OPTIONS).ensemble.decoys
    assert np.array_equal(found.atoms, expected.atoms)


def test_a_decoy_worker_never_loads_torch(workers):
    wait_until(lambda: workers["decoys"].address)
    assert "libtorch" not in "".join(
        m.path for m in psutil.Process(workers["decoys"].process.pid).memory_maps()
    )
