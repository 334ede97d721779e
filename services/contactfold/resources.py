"""The cores and memory that this process may use, container limits included."""

import ctypes
import math
import os
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def usable_cores(cgroup: Path = _CGROUP) -> int:
    """Count the cores left by CPU affinity and by the cgroup's quota."""
    cores = os.process_cpu_count() or 1
    for folder in _enclosing_groups(cgroup):
        quota = _numbers(folder / "cpu.max") or _numbers(
            folder / "cpu/cpu.cfs_quota_us", folder / "cpu/cpu.cfs_period_us"
        )
        if quota:
            cores = min(cores, math.ceil(quota[0] / quota[1]))
    return cores


def usable_memory(cgroup: Path = _CGROUP) -> int:
    """Return the machine's memory or the cgroup's limit if less, in bytes."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for folder in _enclosing_groups(cgroup):
        limits += _numbers(folder / "memory.max")
        limits += _numbers(folder / "memory/memory.limit_in_bytes")
    return min(limits)


def return_freed_memory() -> None:
    """Hand freed pages back. Left alone, glibc keeps each thread's peak for good."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _enclosing_groups(root: Path) -> list[Path]:
    """List our group and those above it: under Slurm or systemd, any may set limits."""
    lines = _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else []
    own = next((Path(line[4:]) for line in lines if line.startswith("0::/")), Path())
    return [root / group for group in (own, *own.parents)]


def _numbers(*paths: Path) -> list[int]:
    """Read the files' numbers: none if a file is absent or says `max` or -1."""
    words = [w for path in paths if path.exists() for w in path.read_text().split()]
    return [int(word) for word in words] if all(map(str.isdigit, words)) else []
