"""Turns a published checkpoint into a model in the best number type for the machine."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from threading import Lock

import torch
from filelock import FileLock
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from contactfold import progress
from contactfold.devices import has_bfloat16
from contactfold.errors import ContactfoldError, InputError, UnavailableError
from contactfold.files import home, whole_file
from contactfold.language_model.checkpoints import CHECKPOINTS, Checkpoint
from contactfold.language_model.esm import Esm2
from contactfold.language_model.linear import Int8Linear, Linear, float_linear, quantise
from contactfold.options import Model, NumberType

# Part of the converted file's name: raise it whenever the conversion changes.
_CONVERSION = 1
# Their activations set the channel scales: ubiquitin, hen lysozyme, human myoglobin
# and E. coli's thioredoxin.
_SAMPLE_PROTEINS = (
    "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG",
    "KVFGRCELAAAMKRHGLDNYRGYSLGNWVCAAKFESNFNTQATNRNTDGSTDYGILQINSRWWCNDGRTPGSRNLCNIPCS"
    "ALLSSDITASVNCAKKIVSDGNGMNAWVAWRNRCKGTDVQAWIRGCRL",
    "MGLSDGEWQLVLNVWGKVEADIPGHGQEVLIRLFKGHPETLEKFDKFKHLKSEDEMKASEDLKKHGATVLTALGGILKKKG"
    "HHEAEIKPLAQSHATKHKIPVKYLEFISECIIQVLQSKHPGDFGADAQGAMNKALELFRKDMASNYKELGFQG",
    "MSDKIIHLTDDSFDTDVLKADGAILVDFWAEWCGPCKMIAPILDEIADEYQGKLTVAKLNIDQNPGTAPKYGIRGIPTLLL"
    "FKNGEVAATKVGALSKGQLKEFLDANLA",
)
_HUB_LINEARS = {
    "attention_output": "attention.output.dense",
    "expand": "intermediate.dense",
    "contract": "output.dense",
}
_loading = Lock()


def fastest_number_type(device: torch.device) -> NumberType:
    """Name the quickest type for the linear layers that keeps precision here."""
    if _has_int8(device):
        return NumberType.INT8
    return NumberType.BFLOAT16 if has_bfloat16(device) else NumberType.FLOAT32


def shared(model: Model, device: torch.device, number_type: NumberType) -> Esm2:
    """Return the process's one copy of a model, which loads on first use."""
    if number_type is NumberType.AUTO:
        number_type = fastest_number_type(device)
    with _loading:
        return _kept(model, device, number_type)


@cache
def _kept(model: Model, device: torch.device, number_type: NumberType) -> Esm2:
    return load(CHECKPOINTS[model], device, number_type)


def load(checkpoint: Checkpoint, device: torch.device, number_type: NumberType) -> Esm2:
    """Load a model whose linear layers are `int8`, `bfloat16` or `float32`."""
    if number_type != NumberType.INT8:
        return _load_floating(checkpoint, device, getattr(torch, number_type))
    if not _has_int8(device):
        raise InputError("number_type: int8 runs only on an x86 CPU with AVX2")
    path = home() / "weights" / f"esm2-{checkpoint.revision}-{_CONVERSION}.safetensors"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                _write(_convert_to_int8(checkpoint), path)
    groups = by_folder(_read(path))
    tensors = groups.pop("")
    linears = {name: Int8Linear(group) for name, group in groups.items()}
    return Esm2(checkpoint, tensors, linears)


def by_folder(tensors: Mapping[str, Tensor]) -> dict[str, dict[str, Tensor]]:
    """Group tensors by the part of their names before the last `/`."""
    groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, tensor in tensors.items():
        group, _, name = key.rpartition("/")
        groups[group][name] = tensor
    return groups


def _has_int8(device: torch.device) -> bool:
    return (
        device.type == "cpu"
        and bool(torch.cpu.get_capabilities().get("avx2"))
        and "onednn" in torch.backends.quantized.supported_engines
    )


def _read(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except SafetensorError as error:
        raise ContactfoldError(f"{path} is damaged: delete it and run again") from error


def _write(tensors: dict[str, Tensor], path: Path) -> None:
    try:
        with whole_file(path) as scratch:
            save_file(tensors, scratch)
    except SafetensorError as error:
        raise UnavailableError(f"{path}: {error}") from error


def _load_floating(
    checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype
) -> Esm2:
    hub = _read(checkpoint.download())
    tensors = {name: hub[key].to(device) for name, key in _small_tensors(checkpoint)}
    linears = {
        name: float_linear(weight.to(device), bias.to(device), dtype)
        for name, weight, bias in _linear_weights(checkpoint, hub)
    }
    return Esm2(checkpoint, tensors, linears)


def _convert_to_int8(checkpoint: Checkpoint) -> dict[str, Tensor]:
    hub = _read(checkpoint.download())
    tensors = {name: hub[key] for name, key in _small_tensors(checkpoint)}
    layers = list(_linear_weights(checkpoint, hub))
    samples: dict[str, list[Tensor]] = defaultdict(list)

    def recording(name: str, weight: Tensor, bias: Tensor) -> Linear:
        def layer(inputs: Tensor) -> Tensor:
            samples[name].append(inputs)
            return torch.nn.functional.linear(inputs, weight, bias)

        return layer

    model = Esm2(checkpoint, tensors, {layer[0]: recording(*layer) for layer in layers})
    for sequence in progress.track("measuring ESM-2 (once)", _SAMPLE_PROTEINS):
        model.embed([sequence], on_attention=None)
    return tensors | {
        f"{name}/{part}": tensor
        for name, weight, bias in progress.track("converting ESM-2 (once)", layers)
        for part, tensor in quantise(weight, bias, torch.cat(samples.pop(name))).items()
    }


def _small_tensors(checkpoint: Checkpoint) -> Iterator[tuple[str, str]]:
    """Yield our name and the hub's for each tensor that always stays float32."""
    yield "embedding.weight", "esm.embeddings.word_embeddings.weight"
    modules = {
        "final_norm": "esm.encoder.emb_layer_norm_after",
        "contact": "esm.contact_head.regression",
    }
    for layer in range(checkpoint.layers):
        prefix = f"esm.encoder.layer.{layer}"
        modules[f"{layer}.attention_norm"] = f"{prefix}.attention.LayerNorm"
        modules[f"{layer}.feed_forward_norm"] = f"{prefix}.LayerNorm"
    for ours, theirs in modules.items():
        for part in ("weight", "bias"):
            yield f"{ours}.{part}", f"{theirs}.{part}"


def _linear_weights(
    checkpoint: Checkpoint, hub: dict[str, Tensor]
) -> Iterator[tuple[str, Tensor, Tensor]]:
    """Yield each linear layer's name, weight and bias, laid out for `Esm2`."""
    # ESM rotates channel c with c + half. As neighbours they are one complex number.
    channels = torch.arange(checkpoint.width).view(checkpoint.heads, 2, -1)
    interleaved = channels.mT.flatten()
    query_scale = (checkpoint.width // checkpoint.heads) ** -0.5
    for layer in range(checkpoint.layers):
        prefix = f"esm.encoder.layer.{layer}"
        weight, bias = (
            torch.cat(
                [
                    hub[f"{prefix}.attention.self.query.{part}"][interleaved]
                    * query_scale,
                    hub[f"{prefix}.attention.self.key.{part}"][interleaved],
                    hub[f"{prefix}.attention.self.value.{part}"],
                ]
            )
            for part in ("weight", "bias")
        )
        yield f"{layer}.query_key_value", weight, bias
        for ours, theirs in _HUB_LINEARS.items():
            module = f"{prefix}.{theirs}"
            yield f"{layer}.{ours}", hub[f"{module}.weight"], hub[f"{module}.bias"]
