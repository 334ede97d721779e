"""`contactfold align`."""

from typing import TYPE_CHECKING

from typer import Context

from contactfold.cli import flags
from contactfold.cli.batches import announce, show_all

if TYPE_CHECKING:
    from contactfold.pipeline.homologues import Homologues


def align(
    context: Context,
    inputs: flags.Inputs = None,
    output: flags.Output = flags.DEFAULT_OUTPUT,
    database: flags.Database = None,
    msa_server: flags.MsaServer = None,
    iterations: flags.Iterations = None,
    evalue: flags.Evalue = None,
    min_coverage: flags.MinCoverage = None,
    min_identity: flags.MinIdentity = None,
    max_identity: flags.MaxIdentity = None,
    no_cache: flags.NoCache = False,
    threads: flags.Threads = None,
    server: flags.Server = None,
) -> None:
    """Find each protein's homologues, and write them as an A3M alignment."""
    from contactfold.api.aligning import align_all

    def show(found: Homologues) -> None:
        size = f"L = {len(found.target.sequence)}, depth {found.depth}"
        if found.target.chains.breaks:
            size += f", {found.target.paired_rows} rows paired"
        announce(found.name, found.warnings, f"{size}; {found.path(output)}")

    batch = align_all(**flags.given(context))
    show_all(batch, len(batch), show)
