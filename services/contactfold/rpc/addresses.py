"""HOST:PORT, and whether it stays on this machine."""

import ipaddress
import re
from dataclasses import dataclass

from contactfold.errors import InputError

_ADDRESS = re.compile(r"(?:\[([0-9A-Fa-f:.]+)\]|([A-Za-z0-9._-]*)):([0-9]{1,5})")
_LAST_PORT = 65535


@dataclass(frozen=True)
class Address:
    """A host, by name or number, and a port."""

    host: str
    port: int

    @classmethod
    def parse(cls, option: str, text: str) -> Address:
        """Read `host:port` or `[::1]:port`. With no host it is this machine alone."""
        found = _ADDRESS.fullmatch(text.strip())
        if not found or int(found[3]) > _LAST_PORT:
            raise InputError(f"{option}: expected HOST:PORT, not {text!r:.60}")
        return cls(found[1] or found[2] or "127.0.0.1", int(found[3]))

    @property
    def is_loopback(self) -> bool:
        """Whether it is this machine for certain, whatever DNS says."""
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host.lower() == "localhost"

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}"
