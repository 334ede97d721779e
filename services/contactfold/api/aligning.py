"""`align` and `align_all`, and the options of a search."""

# So that `inspect.signature` needs none of the names that load late.
from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from contactfold.api.batches import (
    REMOTE_LANES,
    Batch,
    connected,
    for_one_target,
    listed,
)
from contactfold.api.databases import locate
from contactfold.errors import InputError
from contactfold.files import PathLike, home
from contactfold.formats.targets import PendingTarget, find_targets
from contactfold.options import Hardware, Search, is_url, without_secrets
from contactfold.pipeline import recipes
from contactfold.pipeline.homologues import Homologues
from contactfold.pipeline.outputs import make_folder
from contactfold.pipeline.stages import ALIGNMENT, Embedded

if TYPE_CHECKING:
    from contactfold.rpc.gateway_client import GatewayClient


class SearchOptions(TypedDict, total=False):
    """The keywords of a search. None stands for the default.

    Attributes:
        database: A FASTA file, an HH-suite or MMseqs2 database, or the name of a
            fetched one. With a server, one of its names.
        msa_server: The URL of a ColabFold-style server, which is sent the sequence.
        no_cache: Search again, and keep nothing.
        iterations: The most rounds of search; 3.
        evalue: The greatest E-value of a hit; 0.001.
        min_coverage: The least share of the query that a hit spans.
        min_identity: The least share of a hit's residues that match the query's.
        max_identity: The greatest share that may match a better hit's.
    """

    database: PathLike | None
    msa_server: str | None
    no_cache: bool
    iterations: int | None
    evalue: float | None
    min_coverage: float | None
    min_identity: float | None
    max_identity: float | None


def plan_search(
    options: SearchOptions, hardware: Hardware, *, has_server: bool
) -> tuple[Search | None, Hardware]:
    """Check the options. If this process searches, `hardware` gains the database."""
    if unknown := options.keys() - SearchOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    given = {name: value for name, value in options.items() if value is not None}
    database, url = given.pop("database", None), given.pop("msa_server", None)
    cache = None if given.pop("no_cache", False) else home() / "searches"
    if database is None and url is None:
        if given:
            raise InputError(f"{min(given)}: applies to a search; name a database")
        return None, hardware
    if database is not None and url is not None:
        raise InputError("database and msa_server exclude each other")
    name = location = os.fspath(
        options.get("database") or options.get("msa_server") or ""
    )
    if is_url(location) != (url is not None):
        raise InputError(
            "msa_server takes a URL (https://...), and database takes none"
        )
    if url and given.keys() & {"iterations", "evalue"}:
        raise InputError("msa_server: the server chooses its own iterations and evalue")
    if url:
        name = without_secrets(location)
    search = Search(name, **given)  # type: ignore[arg-type]
    if has_server and not url:
        return search, hardware
    hardware = replace(hardware, databases={name: locate(location)}, cache=cache)
    ALIGNMENT.warm_up(hardware)
    return search, hardware


@dataclass(frozen=True)
class Searches(Batch[Homologues]):
    """Targets to find homologues for."""

    search: Search
    output: Path | None
    engine: Embedded | GatewayClient

    def run(self, pending: PendingTarget) -> Homologues:
        target = pending.load(use_alignment=False)
        if isinstance(self.engine, Embedded):
            homologues = recipes.align(target, self.search, self.engine)
        else:
            homologues = self.engine.align_target(target, self.search)
        if self.output:
            homologues.write(self.output)
        return homologues


def align_all(
    inputs: PathLike | Iterable[PathLike],
    *,
    output: PathLike | None = None,
    threads: int | None = None,
    server: str | GatewayClient | None = None,
    **search: Unpack[SearchOptions],
) -> Searches:
    """Search for many targets: iterate for `Homologues` or a `Failure` for each.

    Args:
        inputs: FASTA files, alignments, folders or bare sequences.
        output: A folder to write `NAME/NAME.a3m` to. By default, none.
        threads: How many cores to use; all by default.
        server: A gateway's `HOST:PORT`, or a `Client`, whose database is searched.
        search: `database` or `msa_server`, and the rest of `SearchOptions`.
    """
    hardware = Hardware.chosen(threads, "auto", "auto")
    chosen, hardware = plan_search(search, hardware, has_server=bool(server))
    if chosen is None:
        raise InputError("database: say where to search, or name an msa_server")
    targets = find_targets(listed(inputs))
    folder = make_folder(Path(output)) if output else None
    if server and not hardware.databases:
        return Searches(targets, REMOTE_LANES, chosen, folder, connected(server))
    return Searches(targets, 1, chosen, folder, Embedded(hardware))


align = for_one_target(align_all)
