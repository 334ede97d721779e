"""A real `contactfold serve` process on loopback, for benchmarks and tests."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from urllib.request import ProxyHandler, build_opener

from prometheus_client.parser import text_string_to_metric_families

CONTACTFOLD = (sys.executable, "-m", "contactfold")
_ANY_PORT = "127.0.0.1:0"


def wait_until[Value](condition: Callable[[], Value], seconds: float = 60) -> Value:
    """Poll until `condition` gives a true value. The bound only ends a hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {seconds} s")
        time.sleep(0.05)
    return value


class ServerProcess:
    """Starts at once, on free ports; asking for an address waits until it is ready."""

    def __init__(
        self,
        arguments: Sequence[object],
        log: Path,
        *,
        program: Sequence[str] = CONTACTFOLD,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.log = log
        ports = [f"--{one}listen={_ANY_PORT}" for one in ("", "health-", "metrics-")]
        with log.open("w") as stream:
            self.process = subprocess.Popen(
                [*program, "serve", *ports, *map(str, arguments)],
                stderr=stream,
                env=environment,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def address(self) -> str:
        """Where its services listen."""
        return str(self.wait_for("ready")["listen"])

    def kill(self) -> None:
        """Send SIGKILL."""
        self.process.kill()
        self.process.wait()

    def events(self, message: str) -> list[dict[str, Any]]:
        """Return the log's entries with this message."""
        entries = []
        for line in self.log.read_text().splitlines():
            with suppress(json.JSONDecodeError):  # The last may be half written.
                entries.append(json.loads(line))
        return [entry for entry in entries if entry["message"] == message]

    def wait_for(self, message: str) -> dict[str, Any]:
        """Return the first such entry, once there is one."""
        wait_until(lambda: self.process.poll() is not None or self.events(message), 600)
        if not (entries := self.events(message)):
            raise RuntimeError(f"the server ended:\n{self.log.read_text()}")
        return entries[0]

    def metric(self, name: str, **labels: str) -> float:
        """Sum the samples that have this name and these labels."""
        return read_metric(self.wait_for("starting")["metrics"], name, **labels)


def read_metric(address: str, name: str, **labels: str) -> float:
    """Likewise for any server's metrics port."""
    with build_opener(ProxyHandler({})).open(f"http://{address}/metrics") as page:
        families = text_string_to_metric_families(page.read().decode())
    return sum(
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == name and labels.items() <= sample.labels.items()
    )
