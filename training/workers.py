"""How training runs torch."""

import os
from concurrent.futures import ThreadPoolExecutor

import torch

from contactfold.language_model import loading
from contactfold.language_model.esm import Esm2
from contactfold.options import Model, NumberType


def single_core_workers() -> ThreadPoolExecutor:
    """Return a thread for each core, which beats sharing every operation."""
    torch.set_num_threads(1)
    return ThreadPoolExecutor(os.process_cpu_count())


def language_model(model: Model) -> Esm2:
    """Load ESM-2 on the CPU, in its fastest number type."""
    return loading.shared(model, torch.device("cpu"), NumberType.AUTO)
