"""What a server adds: time, refusals under load, and memory over many requests."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from statistics import median

import grpc
import numpy as np
import psutil

import contactfold
from benchmarks.bench import Bench, Row
from benchmarks.servers import ServerProcess
from benchmarks.synthetic import coupled_rows, flat_text
from contactfold.v1 import common_pb2
from contactfold.v1 import gateway_pb2 as pb
from contactfold.v1.gateway_pb2_grpc import GatewayServiceStub

_REPEATS = 9
_CLIENTS, _CALLS_PER_CLIENT = 64, 5
_REQUESTS, _REQUESTS_PER_SAMPLE = 1000, 200


@contextmanager
def _gateway(bench: Bench, *, apart: bool) -> Iterator[ServerProcess]:
    """Run `serve all`, or a gateway and each stage in a process of its own."""
    with ExitStack() as stack:

        def start(*arguments: str) -> ServerProcess:
            name = f"{arguments[0]}-{os.getpid()}"
            database = f"--jobs-database=sqlite:///{bench.folder / name}.sqlite"
            server = ServerProcess([*arguments, database], bench.folder / f"{name}.log")
            return stack.enter_context(server)

        stages = ("coevolution", "classification") if apart else ()
        workers = [f"--{stage}={start(stage).address}" for stage in stages]
        yield start("gateway", *workers) if apart else start("all")


def overhead(bench: Bench) -> Iterator[Row]:
    """Warm calls from Python, embedded and remote by turns, with all their arrays."""
    psicov = bench.targets("psicov")
    cases = [("fusion", "1brfA"), ("fusion", "1nb9A"), ("fusion", "1gzcA")]
    cases += [("gremlin", "1brfA"), ("gremlin", "1nb9A"), ("gremlin", "1h2eA")]
    with _gateway(bench, apart=False) as whole, _gateway(bench, apart=True) as apart:
        ways: dict[str, Callable[..., contactfold.Prediction]] = {
            "embedded": contactfold.predict,
            "serve all": contactfold.Client(whole.address).predict,
            "apart": contactfold.Client(apart.address).predict,
        }

        def measure(method: str, name: str) -> Row:
            msa = psicov / f"{name}.aln.gz" if method == "gremlin" else None
            times: dict[str, list[float]] = {way: [] for way in ways}
            for _ in range(_REPEATS):
                for way, predict in ways.items():
                    start = time.perf_counter()
                    result = predict(psicov / f"{name}.fasta", method=method, msa=msa)
                    times[way].append(1000 * (time.perf_counter() - start))
            size = f"{result.depth:,} × {len(result.sequence)}"
            medians = {f"{way}, ms": round(median(times[way])) for way in ways}
            return {"method": method, "rows × L": size, **medians}

        for case in cases:
            yield bench.kept(f"overhead-{'-'.join(case)}", partial(measure, *case))


def load(bench: Bench) -> Iterator[Row]:
    """64 clients at once that never retry, then 64 that use our own client."""

    def plain(address: str, client: int) -> list[str]:
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
        with grpc.insecure_channel(address, options) as channel:
            seeds = range(client * _CALLS_PER_CLIENT, (client + 1) * _CALLS_PER_CLIENT)
            return [_call(GatewayServiceStub(channel), seed) for seed in seeds]

    def patient(address: str, client: int) -> list[str]:
        rows = flat_text(coupled_rows(1, 30 + client)[0])
        contactfold.predict(f">q\n{rows}", server=address)
        return ["OK"]

    def measure(
        apart: bool, label: str, client: Callable[[str, int], list[str]]
    ) -> Row:
        with (
            _gateway(bench, apart=apart) as server,
            ThreadPoolExecutor(_CLIENTS) as pool,
        ):
            outcomes = pool.map(partial(client, server.address), range(_CLIENTS))
            codes = Counter(code for one in outcomes for code in one)
        row: Row = {"server": "apart" if apart else "serve all", "clients": label}
        row |= {code: codes.pop(code, 0) for code in ("OK", "RESOURCE_EXHAUSTED")}
        return row | {"anything else": codes.total()}

    cases = [
        (False, "plain", plain),
        (True, "plain", plain),
        (True, "`Client`", patient),
    ]
    for number, case in enumerate(cases):
        yield bench.kept(f"load-{number}", partial(measure, *case))


def memory(bench: Bench) -> Iterator[Row]:
    """Resident memory of `serve all` over 1,000 requests, two at a time."""

    def measure() -> list[Row]:
        rows = []
        with (
            _gateway(bench, apart=False) as server,
            grpc.insecure_channel(
                server.address, [("grpc.enable_http_proxy", 0)]
            ) as channel,
            ThreadPoolExecutor(2) as pool,
        ):
            call, process = (
                partial(_call, GatewayServiceStub(channel)),
                psutil.Process(server.process.pid),
            )
            for done in range(0, _REQUESTS + 1, _REQUESTS_PER_SAMPLE):
                if set(
                    pool.map(call, range(max(done - _REQUESTS_PER_SAMPLE, 0), done))
                ) - {"OK"}:
                    raise RuntimeError(f"a request failed: see {server.log}")
                rows.append(
                    {
                        "requests": done,
                        "resident MB": process.memory_info().rss // 10**6,
                    }
                )
        return rows

    yield from bench.kept("memory", measure)


def _call(stub: GatewayServiceStub, seed: int) -> str:
    """Send a made-up request of 20 to 300 residues: by turns `fusion` and `gremlin`."""
    rng, is_fusion = np.random.default_rng(seed), seed % 2
    length, depth = (
        int(20 * 15 ** rng.random()),
        1 if is_fusion else int(rng.integers(2, 1000)),
    )
    request = pb.PredictRequest(
        input=pb.Input(
            alignment_file=flat_text(coupled_rows(depth, length, seed)[0]).encode()
        ),
        options=pb.Options(
            method=common_pb2.METHOD_FUSION if is_fusion else common_pb2.METHOD_GREMLIN
        ),
    )
    try:
        list(stub.Predict(iter([request])))
    except grpc.RpcError as error:
        return str(error.code().name)
    return "OK"
