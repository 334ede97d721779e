"""Every command, function and RPC, on a small, a usual and a tenfold input."""

import gc
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import contactfold
from benchmarks.bench import Bench, Row, seconds_of
from benchmarks.servers import CONTACTFOLD, ServerProcess
from benchmarks.synthetic import coupled_rows, flat_text
from contactfold.formats.structure_writers import backbone_atoms, pdb_text, structure_of
from contactfold.options import Format
from contactfold.protein.alphabet import AMINO_ACIDS, decode
from contactfold.rpc.addresses import Address
from contactfold.rpc.arrays import pieces
from contactfold.rpc.connection import Connection
from contactfold.v1 import gateway_pb2 as pb
from contactfold.v1.gateway_pb2_grpc import GatewayServiceStub

_SEED = 2027
_EXPORTS = [one.value for one in Format if one is not Format.POTTS]


@dataclass(frozen=True)
class Size:
    """The tenfold one has ten times the usual one's pairs and database records."""

    name: str
    length: int
    rows: int
    records: int


SIZES = (
    Size("small", 60, 200, 2_000),
    Size("usual", 200, 2_000, 20_000),
    Size("tenfold", 632, 2_000, 200_000),
)

# A command's name, its inputs and its options. Paths are in a size's folder.
Case = tuple[str, list[str], dict[str, Any]]
CASES: dict[str, Case] = {
    "predict": ("predict", ["query.fasta"], {}),
    "predict, alignment": ("predict", ["family.a3m"], {}),
    "gremlin": ("predict", ["family.a3m"], {"method": "gremlin"}),
    "gremlin, potts": (
        "predict",
        ["family.a3m"],
        {"method": "gremlin", "format": "potts"},
    ),
    "gremlin, two chains": (
        "predict",
        [],
        {"method": "gremlin", "msa": ["A.a3m", "B.a3m"]},
    ),
    "mi": ("predict", ["family.a3m"], {"method": "mi"}),
    "psicov": ("predict", ["family.a3m"], {"method": "psicov"}),
    "cmappro": ("predict", ["family.a3m"], {"method": "cmappro"}),
    "epcmap, 8 decoys": ("predict", ["family.a3m"], {"method": "epcmap", "decoys": 8}),
    "fold": ("fold", ["query.fasta"], {}),
    "decoys, 8": ("decoys", ["query.fasta"], {"count": 8}),
    "features, 8 decoys": ("features", ["query.fasta"], {"decoys": 8}),
    "mutate": ("mutate", ["family.a3m"], {}),
    "align": (
        "align",
        ["query.fasta"],
        {"database": "database.fasta", "no_cache": True},
    ),
    "evaluate": ("evaluate", ["made/query"], {"native": "native.pdb"}),
    "compare": ("compare", ["made/query", "made/query/contacts.rr"], {}),
    "convert, 12 formats": ("convert", ["made/query"], {"format": ",".join(_EXPORTS)}),
    "plot": ("plot", ["made/query"], {"native": "native.pdb"}),
}
_FUNCTIONS = {"decoys": "make_decoys", "features": "featurize"}
_WRITE_NOTHING, _ALWAYS_WRITE = ("evaluate", "compare"), ("convert", "plot")
# It takes minutes, and as a command it has been timed already.
_TIMED_ONCE = ("psicov", "tenfold")
_PATHS = ("msa", "database", "native")


def commands(bench: Bench) -> Iterator[Row]:
    """Whole commands: seconds, and peak GB."""
    for label, case in CASES.items():
        row: Row = {"command": label}
        for size in SIZES:
            command = _command(_inputs(bench, size), case)

            def measure(command: list[str] = command, size: Size = size) -> str:
                runs = 2 if size is SIZES[0] else 1  # The first may compile.
                cost = min(bench.timed(*command) for _ in range(runs))
                return f"{cost.seconds:.1f} s, {cost.peak_gb:.2f} GB"

            row[size.name] = bench.kept(f"command-{label}-{size.name}", measure)
        yield row


def calls(bench: Bench) -> Iterator[Row]:
    """Warm calls that write no file unless they must: seconds, embedded / over gRPC."""
    folders = {size.name: _inputs(bench, size) for size in SIZES}
    offered = [f"--database={k}={one}/database.fasta" for k, one in folders.items()]
    jobs = f"--jobs-database=sqlite:///{bench.folder}/sweep.sqlite"
    with (
        ServerProcess([*offered, jobs], bench.folder / "sweep.log") as server,
        contactfold.Client(server.address) as client,
    ):
        for label, case in CASES.items():
            yield {"call": label} | {
                name: bench.kept(
                    f"call-{label}-{name}", partial(_both_ways, folder, case, client)
                )
                for name, folder in folders.items()
                if (label, name) != _TIMED_ONCE
            }
        timed = {name: _job_calls(folder, client) for name, folder in folders.items()}
        for method in timed["small"]:
            yield {"call": method} | {
                name: f"- / {timed[name][method]:.3f}" for name in timed
            }


def _located(folder: Path, case: Case) -> tuple[list[str], dict[str, Any]]:
    def place(value: str | list[str]) -> Any:
        return [*map(place, value)] if isinstance(value, list) else str(folder / value)

    _, inputs, options = case
    paths = {key: place(value) for key, value in options.items() if key in _PATHS}
    return place(inputs), options | paths


def _command(folder: Path, case: Case) -> list[str]:
    inputs, options = _located(folder, case)
    if case[0] not in _WRITE_NOTHING:
        options["output"] = folder / f"by-{case[0]}"
    flags = [
        f"--{key.replace('_', '-')}" + ("" if one is True else f"={one}")
        for key, value in options.items()
        for one in (value if isinstance(value, list) else [value])
    ]
    return [*CONTACTFOLD, case[0], *inputs, *flags]


def _both_ways(folder: Path, case: Case, client: contactfold.Client) -> str:
    name, (inputs, options) = case[0], _located(folder, case)
    function = partial(getattr(contactfold, _FUNCTIONS.get(name, name)), *inputs)
    remote: Callable[[], object] | None = None
    if name in _ALWAYS_WRITE:
        options["output"] = folder / f"by-{name}"
        remote = partial(_converted, folder, client, options)
    elif name not in _WRITE_NOTHING:
        named = {"database": folder.name} if "database" in options else {}
        remote = partial(function, **options | named, server=client)
    runs = 2 if folder.name == SIZES[0].name else 1
    gc.collect()
    embedded = seconds_of(partial(function, **options), runs)
    return f"{embedded:.2f} / " + (f"{seconds_of(remote, runs):.2f}" if remote else "-")


def _converted(
    folder: Path, client: contactfold.Client, options: dict[str, Any]
) -> None:
    view = pb.View(formats=options.get("format", "png,html").split(","))
    if "native" in options:
        view.native = Path(options["native"]).read_bytes()
    content = np.fromfile(folder / "made/query/contacts.npz", np.uint8)
    requests = [
        pb.ConvertContactsRequest(view=view, file=pb.FileChunk(name="a.npz")),
        *(
            pb.ConvertContactsRequest(file=pb.FileChunk(data=one))
            for one in pieces(content)
        ),
    ]
    connection = Connection(
        Address.parse("server", client.address), contactfold.Credentials()
    )
    with connection.channel as channel:
        [*GatewayServiceStub(channel).ConvertContacts(iter(requests))]


def _job_calls(folder: Path, client: contactfold.Client) -> dict[str, float]:
    """Time the methods for jobs, on one of `mi` that has ended."""
    jobs: list[contactfold.Job] = []

    def submit() -> None:
        jobs.append(client.submit(folder / "family.a3m", method="mi"))

    seconds = {"SubmitJob": seconds_of(submit, 1)}
    job_id = client.wait(jobs[0].id).id
    methods: dict[str, Callable[[], object]] = {
        "GetJob": partial(client.job, job_id),
        "WatchJob": partial(client.wait, job_id),
        "ListJobs": lambda: [*client.jobs()],
        "GetJobResult": partial(client.result, job_id),
        "CancelJob": partial(client.cancel, job_id),
        "DeleteJob": partial(client.delete, job_id),
    }
    return seconds | {name: seconds_of(call, 1) for name, call in methods.items()}


def _inputs(bench: Bench, size: Size) -> Path:
    folder = bench.work / "sweep" / size.name
    if not (folder / "native.pdb").exists():
        _make_inputs(folder, size)
    return folder


def _make_inputs(folder: Path, size: Size) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    rows = flat_text(coupled_rows(size.rows, size.length, _SEED)[0]).split()
    half, rng = size.length // 2, np.random.default_rng(_SEED)
    for name, span in (
        ("family", slice(None)),
        ("A", slice(half)),
        ("B", slice(half, None)),
    ):
        records = (f">r{k} OX={k}\n{row[span]}\n" for k, row in enumerate(rows))
        (folder / f"{name}.a3m").write_text("".join(records))
    (folder / "query.fasta").write_text(f">query\n{rows[0]}\n")
    unrelated = rng.integers(len(AMINO_ACIDS), size=(size.records, 300), dtype=np.uint8)
    related = (row.replace("-", "") for row in rows[:200])
    sequences = enumerate([*related, *map(decode, unrelated)])
    (folder / "database.fasta").write_text(
        "".join(f">s{k}\n{s}\n" for k, s in sequences)
    )
    contactfold.predict(folder / "query.fasta", model="small", output=folder / "made")
    atoms = rng.normal(0, size.length ** (1 / 3) * 1.5, (size.length, 5, 3)).astype(
        np.float32
    )
    (folder / "native.pdb").write_text(
        pdb_text(structure_of(rows[0], backbone_atoms(rows[0], atoms)))
    )
