"""Bounds the memory of requests that are being read, or are waiting."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Lock

from contactfold.errors import BusyError, InputError

# Reading holds each row about twice, and gzip packs at most a thousandfold.
_COPIES_WHILE_READING, _EXPANSION = 2, 1000


@dataclass
class InputPool:
    """The bytes that all requests' inputs may hold together.

    Attributes:
        capacity: The sum at which further input is told to wait.
        limit: The most for one request, before or after decompression.
    """

    capacity: int = sys.maxsize
    limit: int = sys.maxsize
    used: int = 0
    lock: Lock = field(default_factory=Lock)

    @contextmanager
    def allowance(self, field_name: str = "input") -> Iterator[Allowance]:
        """Hold one request's claims until the block ends."""
        allowance = Allowance(self, field_name)
        try:
            yield allowance
        finally:
            allowance.claim(-allowance.held)


@dataclass
class Allowance:
    """One request's share of the pool."""

    pool: InputPool
    field_name: str
    held: int = 0

    @property
    def limit(self) -> int:
        """The most bytes that this request may bring."""
        return self.pool.limit

    def reserve(self, size: int) -> None:
        """Claim room for `size` more bytes of input before taking them."""
        if self.held + size > self.limit:
            raise InputError(
                f"{self.field_name}: past the limit of {self.limit:,} bytes"
            )
        self.claim(size)

    @contextmanager
    def expanding(self, size: int) -> Iterator[None]:
        """Claim, for the block, room to read a file that may be compressed."""
        room = _COPIES_WHILE_READING * min(size * _EXPANSION, self.limit)
        self.claim(room)
        try:
            yield
        finally:
            self.claim(-room)

    def claim(self, size: int) -> None:
        """Take bytes from the pool, or give them back. A lone request always fits."""
        pool = self.pool
        with pool.lock:
            if size > 0 and pool.used > self.held and pool.used + size > pool.capacity:
                raise BusyError("the server holds too much data now; try again")
            pool.used += size
            self.held += size
