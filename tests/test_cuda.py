"""Each path that can use a GPU gives there what it gives on the CPU."""

import numpy as np
import pytest
import torch

import contactfold
from tests.samples import UBIQUITIN

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


def on_both(function, *inputs, **options):
    options["model"] = "small"
    return [function(*inputs, device=one, **options) for one in ("cpu", "cuda")]


@pytest.mark.parametrize(
    ("number_type", "tolerance"), [("auto", 0.05), ("float32", 0.005)]
)
@pytest.mark.parametrize("given", ["sequence", "family", "windows", "complex"])
def test_fusion(given, number_type, tolerance, family, partners):
    inputs = {
        "sequence": {"inputs": UBIQUITIN},
        "family": {"inputs": family},
        "windows": {"inputs": UBIQUITIN * 14},
        "complex": {"msa": partners},
    }
    cpu, gpu = on_both(contactfold.predict, number_type=number_type, **inputs[given])
    assert np.abs(cpu.score - gpu.score)[cpu.score > 0.1].mean() < tolerance


def test_gremlin(family):
    cpu, gpu = on_both(contactfold.predict, family, method="gremlin")
    assert np.corrcoef(cpu.score.ravel(), gpu.score.ravel())[0, 1] > 0.999


def test_mutation_effects(family):
    cpu, gpu = on_both(contactfold.mutate, family)
    assert np.corrcoef(cpu.effect.ravel(), gpu.effect.ravel())[0, 1] > 0.99


def test_folding():
    cpu, gpu = on_both(contactfold.fold, UBIQUITIN)
    distances = [torch.pdist(torch.tensor(x.models.atoms[0, :, 1])) for x in (cpu, gpu)]
    assert np.corrcoef(*distances)[0, 1] > 0.9


def test_decoys_draw_on_the_language_model():
    cpu, gpu = on_both(contactfold.predict, UBIQUITIN, method="counting", decoys=40)
    assert np.corrcoef(cpu.score.ravel(), gpu.score.ravel())[0, 1] > 0.8
