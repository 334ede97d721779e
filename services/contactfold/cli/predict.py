"""`contactfold predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from contactfold.cli import flags
from contactfold.cli.console import describe, exit_code, say, showing_progress
from contactfold.errors import InputError
from contactfold.options import Device, Format, Method, Model, NumberType

if TYPE_CHECKING:
    from contactfold.api.batches import Failure
    from contactfold.pipeline.outputs import Output
    from contactfold.pipeline.prediction import Prediction


def predict(
    inputs: flags.Inputs = None,
    output: flags.Output = flags.DEFAULT_OUTPUT,
    msa: Annotated[
        Path | None, Option(help="An alignment that has the query among its rows.")
    ] = None,
    no_msa: Annotated[bool, Option("--no-msa", help="Use only the query.")] = False,
    database: flags.Database = None,
    msa_server: flags.MsaServer = None,
    iterations: flags.Iterations = None,
    evalue: flags.Evalue = None,
    min_coverage: flags.MinCoverage = None,
    min_identity: flags.MinIdentity = None,
    max_identity: flags.MaxIdentity = None,
    no_cache: flags.NoCache = False,
    method: Annotated[
        Method, Option(help="All but fusion need an alignment.")
    ] = Method.FUSION,
    model: Annotated[
        Model, Option(help="ESM-2 650M, or the quicker 35M.")
    ] = Model.LARGE,
    seed: Annotated[int, Option(help="Picks the rows of a very deep alignment.")] = 0,
    native: Annotated[
        Path | None, Option(help="A PDB or mmCIF file to score against, or a folder.")
    ] = None,
    chain: flags.Chain = None,
    format: flags.Formats = flags.ALL_FORMATS,
    top: flags.Top = None,
    threads: flags.Threads = None,
    device: flags.Device = Device.AUTO,
    number_type: flags.NumberType = NumberType.AUTO,
    server: flags.Server = None,
    detach: Annotated[
        bool, Option("--detach", help="Store jobs on the server, and print their ids.")
    ] = False,
) -> None:
    """Predict which residues of each protein touch."""
    from contactfold.api.batches import Failure
    from contactfold.api.predicting import predict_all
    from contactfold.pipeline.prediction import Prediction

    if detach and (native or not server):
        raise InputError("--detach needs --server, and takes no --native")
    batch = predict_all(
        inputs or [],
        msa=msa,
        no_msa=no_msa,
        method=method,
        model=model,
        seed=seed,
        native=native,
        chain=chain,
        output=None if detach else output,
        format=format,
        top=top,
        threads=threads,
        device=device,
        number_type=number_type,
        server=server,
        database=database,
        msa_server=msa_server,
        iterations=iterations,
        evalue=evalue,
        min_coverage=min_coverage,
        min_identity=min_identity,
        max_identity=max_identity,
        no_cache=no_cache,
    )
    failures = []
    with showing_progress():
        for outcome in batch.submit() if detach else batch:
            if isinstance(outcome, Failure):
                failures.append(outcome)
            elif isinstance(outcome, Prediction):
                assert batch.output
                show(outcome, batch.output, in_full=len(batch) == 1)
            else:
                print(outcome.id, flush=True)
    finish(failures, len(batch))


def show(prediction: "Prediction", output: "Output", *, in_full: bool) -> None:
    """Print what was found, and where it is."""
    from contactfold.cli import tables

    evaluation = prediction.evaluation
    for warning in (*prediction.warnings, *(evaluation.warnings if evaluation else ())):
        say("warning", f"{prediction.name}: {warning}")
    print(tables.headline(prediction), flush=True)
    if in_full:
        print(f"\n{tables.best_contacts(prediction)}\n")
    if evaluation:
        print(tables.evaluation_line(evaluation))
    if in_full and evaluation:
        print(f"{tables.figures(evaluation.figures)}\n")
    if in_full:
        print(f"Results: {output.path(prediction)}")
    if in_full and Format.PNG in output.formats:
        print(f"Map:     {output.path(prediction, Format.PNG)}")


def finish(failures: list["Failure"], targets: int) -> None:
    """List the failures of a batch, and exit non-zero if there are any."""
    if targets == 1 and failures:
        raise failures[0].error
    for failure in failures:
        say("error", f"{failure.name}: {describe(failure.error)}")
    if failures:
        say("error", f"{len(failures)} of {targets} targets failed")
        raise Exit(min(exit_code(failure.error) for failure in failures))
