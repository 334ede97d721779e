"""Threads that each run torch on one core, which beats sharing every operation."""

import os
from concurrent.futures import ThreadPoolExecutor

import torch


def single_core_workers() -> ThreadPoolExecutor:
    """Return a pool with one thread for each core."""
    torch.set_num_threads(1)
    return ThreadPoolExecutor(os.cpu_count())
