"""`contactfold align`."""

from typer import Context

from contactfold.cli import flags
from contactfold.cli.console import say, showing_progress
from contactfold.cli.predict import finish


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
    from contactfold.api.batches import Failure

    batch = align_all(**flags.given(context))
    failures = []
    with showing_progress():
        for outcome in batch:
            if isinstance(outcome, Failure):
                failures.append(outcome)
                continue
            for warning in outcome.warnings:
                say("warning", f"{outcome.name}: {warning}")
            size = f"L = {len(outcome.target.sequence)}, depth {outcome.depth}"
            print(f"{outcome.name}: {size}; {outcome.path(output)}", flush=True)
    finish(failures, len(batch))
