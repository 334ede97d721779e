"""`contactfold jobs`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Typer

from contactfold.cli import flags
from contactfold.cli.batches import show_all
from contactfold.cli.predict import show
from contactfold.errors import InputError, PreconditionError

if TYPE_CHECKING:
    from contactfold.api.client import Client
    from contactfold.pipeline.prediction import Prediction
    from contactfold.rpc.gateway_client import Job

app = Typer(no_args_is_help=True, help="Follow and fetch the jobs made by --detach.")

Ids = Annotated[list[str], Argument(metavar="ID", show_default=False)]


@app.callback()
def _jobs(context: Context, server: flags.Server = None) -> None:
    context.obj = server


@app.command("list")
def list_jobs(
    context: Context, server: flags.Server = None, as_json: flags.Json = False
) -> None:
    """List your jobs, newest first."""
    for job in _client(context, server).jobs():
        _print(job, as_json)


@app.command()
def status(
    context: Context, ids: Ids, server: flags.Server = None, as_json: flags.Json = False
) -> None:
    """Show where jobs stand."""
    for job in map(_client(context, server).job, ids):
        _print(job, as_json)


@app.command()
def result(
    context: Context,
    ids: Ids,
    server: flags.Server = None,
    output: flags.Output = flags.DEFAULT_OUTPUT,
    format: flags.Formats = flags.USUAL_FORMATS,
    top: flags.Top = None,
) -> None:
    """Wait for jobs, and write their results."""
    from contactfold.api.batches import Failure
    from contactfold.formats.targets import DistinctNames
    from contactfold.pipeline.outputs import Output

    client, files = _client(context, server), Output.prepared(output, format, top)
    names = DistinctNames()

    def fetch(job_id: str) -> Prediction | Failure:
        try:
            prediction = client.result(job_id)
            prediction.name = names.claim(prediction.name)
            files.write(prediction)
        except (InputError, PreconditionError) as error:
            return Failure(job_id, error)
        return prediction

    show_all(
        map(fetch, ids), len(ids), lambda one: show(one, files, in_full=len(ids) == 1)
    )


@app.command()
def cancel(context: Context, ids: Ids, server: flags.Server = None) -> None:
    """Stop jobs that have not ended."""
    for job in map(_client(context, server).cancel, ids):
        _print(job, as_json=False)


@app.command()
def delete(context: Context, ids: Ids, server: flags.Server = None) -> None:
    """Remove jobs and their results from the server."""
    client = _client(context, server)
    for job_id in ids:
        client.delete(job_id)


def _client(context: Context, server: str | None) -> Client:
    from contactfold.api.client import Client

    return Client(server or context.obj or flags.DEFAULT_ADDRESS)


def _print(job: Job, as_json: bool) -> None:
    if as_json:
        print(json.dumps(asdict(job), default=lambda moment: moment.isoformat()))
    else:
        created = f"{job.created.astimezone():%Y-%m-%d %H:%M:%S}"
        columns = (
            job.id,
            f"{job.state:<9}",
            created,
            job.name,
            job.error or job.activity,
        )
        print("  ".join(columns).rstrip())
