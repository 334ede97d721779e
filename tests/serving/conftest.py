import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import grpc
import pytest

from benchmarks.servers import ServerProcess
from contactfold.v1.gateway_pb2_grpc import GatewayServiceStub
from tests.samples import require
from tests.search.databases import fasta_text

STEERED = (sys.executable, str(Path(__file__).with_name("steered.py")))


class Servers:
    """Starts steered servers in one folder, and kills them when the test ends."""

    def __init__(self, folder, stack):
        self.folder, self._stack, self._numbers = folder, stack, count()
        self.gate = folder / "gate"
        self.database = f"sqlite:///{folder}/jobs.sqlite"

    def start(self, *arguments, **variables):
        variables |= {
            "GATE": str(self.gate),
            "CONTACTFOLD_JOBS_DATABASE": self.database,
        }
        log = self.folder / f"{next(self._numbers)}.log"
        server = ServerProcess(
            arguments, log, program=STEERED, environment=os.environ | variables
        )
        return self._stack.enter_context(server)

    def stub(self, server):
        """A client made from the protos alone, with gRPC's default limits."""
        return GatewayServiceStub(self.channel(server.address))

    def channel(self, address):
        channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
        return self._stack.enter_context(channel)


@contextmanager
def running_servers(folder):
    with ExitStack() as stack:
        yield Servers(folder, stack)


@pytest.fixture
def servers(tmp_path_factory):
    with running_servers(tmp_path_factory.mktemp("servers")) as servers:
        yield servers


@pytest.fixture(scope="session")
def lasting(tmp_path_factory):
    with running_servers(tmp_path_factory.mktemp("lasting")) as servers:
        yield servers


@pytest.fixture(scope="session")
def workers(lasting):
    (fasta := lasting.folder / "proteins.fasta").write_text(fasta_text())
    return {
        "alignment": lasting.start("alignment", f"--database=proteins={fasta}"),
        "coevolution": lasting.start("coevolution"),
        "classification": lasting.start("classification"),
        "decoys": lasting.start("decoys"),
        "featurization": lasting.start("featurization"),
        "refinement": lasting.start("refinement"),
    }


@pytest.fixture(scope="session")
def gateway(lasting, workers):
    """A gateway whose stages each run in a process of their own."""
    addresses = [f"--{name}={worker.address}" for name, worker in workers.items()]
    return lasting.start("gateway", *addresses, "--max-input-mib=32")


class Postgres:
    def __init__(self, programs, folder):
        self._programs, self._folder = programs, folder
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.url = f"postgresql://tester@127.0.0.1:{self._port}/postgres"
        self._run("initdb", "--username=tester", "--auth=trust", "--no-sync")

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k {self._folder}"
        self._run("pg_ctl", "start", "--wait", "-o", options, "-l", "log")

    def crash(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", self._folder / "data", *arguments]
        subprocess.run(
            command,
            user=self._user,
            cwd=self._folder,
            check=True,
            stdout=subprocess.DEVNULL,
        )


@pytest.fixture
def postgres(servers):
    """A real PostgreSQL, which the test's gateways use."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = require(shutil.which("initdb") or (found and found[-1]), "PostgreSQL")
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(initdb).resolve().parent, Path(folder))
        server.start()
        servers.database = server.url
        yield server
        server.crash()
