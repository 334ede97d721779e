from functools import cache

import pytest
import torch
from transformers import AutoTokenizer, EsmForMaskedLM

from contactfold.classification.features import sequence_features
from contactfold.language_model import loading
from contactfold.language_model.checkpoints import ESM2_35M, ESM2_650M
from contactfold.language_model.linear import Int8Linear, quantise
from contactfold.options import NumberType
from tests.samples import UBIQUITIN

CPU = torch.device("cpu")
# Protein G's B1 domain, with one residue unknown. It is not among the proteins that
# set the int8 scales.
PROTEIN_G = "MTYKLILNGKTLKGETTTEAVDAATAEKVFKQYANDNGVDGEWTYDDATKTFTVTX"
needs_int8 = pytest.mark.skipif(
    loading.fastest_number_type(CPU) != "int8", reason="int8 needs x86 with AVX2"
)


@cache
@torch.no_grad()
def by_transformers(checkpoint, sequence):
    pinned = {"revision": checkpoint.revision}
    model = EsmForMaskedLM.from_pretrained(
        checkpoint.repository, attn_implementation="eager", **pinned
    )
    tokenise = AutoTokenizer.from_pretrained(checkpoint.repository, **pinned)
    tokens = tokenise(sequence, return_tensors="pt")
    output = model.esm(**tokens, output_attentions=True)
    return (
        output.last_hidden_state[0, 1:-1],
        torch.cat(output.attentions)[:, :, 1:-1, 1:-1],
        model.predict_contacts(tokens["input_ids"], tokens["attention_mask"])[0],
    )


@pytest.mark.parametrize("checkpoint", [ESM2_35M, ESM2_650M], ids=["35M", "650M"])
def test_float32_agrees_with_transformers(checkpoint):
    embedding, attention, contacts = by_transformers(checkpoint, PROTEIN_G)
    model, layers = loading.load(checkpoint, CPU, NumberType.FLOAT32), []
    both = [PROTEIN_G[::-1], PROTEIN_G]
    _, ours = model.embed(both, lambda _, maps: layers.append(maps[1]))
    torch.testing.assert_close(ours, embedding, atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(torch.stack(layers), attention, atol=1e-4, rtol=1e-3)

    logit = sequence_features(model, *both)[1].maps[-1] / 8
    torch.testing.assert_close(logit.sigmoid(), contacts, atol=0.02, rtol=0)


@pytest.mark.parametrize(
    "number_type",
    [NumberType.BFLOAT16, pytest.param(NumberType.INT8, marks=needs_int8)],
)
def test_quick_number_types_keep_the_contacts(number_type):
    *_, contacts = by_transformers(ESM2_650M, PROTEIN_G)
    model = loading.load(ESM2_650M, CPU, number_type)
    ours = (sequence_features(model, PROTEIN_G)[0].maps[-1] / 8).sigmoid()
    assert (ours - contacts)[contacts > 0.1].abs().mean() < 0.06


@needs_int8
def test_an_int8_layer_survives_outlying_channels():
    torch.manual_seed(0)
    weight, bias, inputs = torch.randn(96, 128), torch.randn(96), torch.randn(300, 128)
    inputs[:, 5] += 200
    layer = Int8Linear(quantise(weight, bias, inputs[:200]))
    expected = torch.nn.functional.linear(inputs[200:], weight, bias)
    assert (layer(inputs[200:]) - expected).std() < 0.03 * expected.std(0).mean()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_cuda_agrees_with_the_cpu():
    cpu, gpu = (
        loading.load(ESM2_35M, torch.device(name), NumberType.FLOAT32).embed(
            [UBIQUITIN], None
        )
        for name in ("cpu", "cuda")
    )
    torch.testing.assert_close(gpu.cpu(), cpu, atol=1e-2, rtol=1e-2)
