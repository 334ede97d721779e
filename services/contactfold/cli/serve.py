"""`contactfold serve`."""

import logging
import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from contactfold.cli import flags
from contactfold.cli.console import showing_progress
from contactfold.options import Device, Hardware, JobPolicy, Model, NumberType, Service

_SECONDS_PER_DAY = 86_400


def _option(panel: str, help: str, **settings: Any) -> Any:
    return Option(help=help, rich_help_panel=panel, **settings)


def _address(panel: str, help: str) -> Any:
    return _option(panel, help, metavar="HOST:PORT")


_Workers = Annotated[
    list[str] | None,
    _address(
        "Gateway",
        "A worker, and again for more; or kubernetes://NAME.NAMESPACE.svc:PORT.",
    ),
]


def serve(
    services: Annotated[
        list[Service] | None, Argument(help="What to run.", show_default="all")
    ] = None,
    listen: Annotated[str, _address("Ports", "The services.")] = flags.DEFAULT_ADDRESS,
    health_listen: Annotated[
        str | None, _address("Ports", "Health checks alone, in plaintext.")
    ] = None,
    metrics_listen: Annotated[
        str | None, _address("Ports", "Prometheus metrics.")
    ] = None,
    tls_cert: Annotated[
        Path | None, _option("Security", "Certificate, as PEM.")
    ] = None,
    tls_key: Annotated[Path | None, _option("Security", "Its key, as PEM.")] = None,
    tokens: Annotated[Path | None, _option("Security", "Lines of NAME TOKEN.")] = None,
    client_ca: Annotated[
        Path | None, _option("Security", "Require certificates signed by this.")
    ] = None,
    insecure: Annotated[
        bool,
        Option(
            "--insecure",
            help="Serve other machines without TLS or callers' names.",
            rich_help_panel="Security",
        ),
    ] = False,
    database: Annotated[
        list[str] | None,
        _option(
            "Stages",
            "Offer a database or MSA server; repeat for more.",
            metavar="NAME=PATH",
        ),
    ] = None,
    search_cache: Annotated[
        Path | None,
        _option("Stages", "Keep searches here, for all callers.", metavar="DIR"),
    ] = None,
    model: Annotated[
        Model, _option("Stages", "With small, large loads only if asked for.")
    ] = Model.LARGE,
    prepare: Annotated[
        bool,
        Option(
            "--prepare",
            help="Only download the models and compile the kernels.",
            rich_help_panel="Stages",
        ),
    ] = False,
    alignment: _Workers = None,
    coevolution: _Workers = None,
    decoys: _Workers = None,
    featurization: _Workers = None,
    classification: _Workers = None,
    refinement: _Workers = None,
    jobs_database: Annotated[
        str | None,
        _option(
            "Gateway",
            "postgresql://... or sqlite:///FILE.",
            metavar="URL",
            envvar="CONTACTFOLD_JOBS_DATABASE",
        ),
    ] = None,
    job_concurrency: Annotated[
        int | None,
        _option(
            "Gateway", "Each caller's jobs at once.", min=1, show_default="2 a core"
        ),
    ] = None,
    max_jobs: Annotated[
        int, _option("Gateway", "Each caller's unfinished jobs.", min=1)
    ] = 100_000,
    retention_days: Annotated[
        float | None,
        _option("Gateway", "Then delete ended jobs.", min=1e-6, show_default="never"),
    ] = None,
    max_input_mib: Annotated[
        int, _option("Limits", "A request's size, decompressed.", min=1)
    ] = 1024,
    grace_seconds: Annotated[
        int, _option("Limits", "For open work after SIGTERM.", min=0)
    ] = 25,
    threads: flags.Threads = None,
    device: flags.Device = Device.AUTO,
    number_type: flags.NumberType = NumberType.AUTO,
) -> None:
    """Serve stages, the gateway or all of them over gRPC."""
    from contactfold.api import serving
    from contactfold.api.databases import offered
    from contactfold.rpc.addresses import Address
    from contactfold.rpc.discovery import workers_named
    from contactfold.rpc.logs import log_as_json
    from contactfold.rpc.security import ServerSecurity, read_tokens
    from contactfold.rpc.server import Ports

    hardware = replace(
        Hardware.chosen(threads, device, number_type),
        databases=offered(database or []),
        cache=search_cache,
        model=model,
    )
    workers = {
        "alignment": alignment,
        "coevolution": coevolution,
        "decoys": decoys,
        "featurization": featurization,
        "classification": classification,
        "refinement": refinement,
    }
    deployment = serving.Deployment(
        services=services or [Service.ALL],
        ports=Ports(
            Address.parse("listen", listen),
            Address.parse("health-listen", health_listen) if health_listen else None,
            Address.parse("metrics-listen", metrics_listen) if metrics_listen else None,
        ),
        security=ServerSecurity(
            tls_cert,
            tls_key,
            client_ca,
            read_tokens(tokens) if tokens else {},
            insecure,
        ),
        hardware=hardware,
        workers={
            name: workers_named(name, entries)
            for name, entries in workers.items()
            if entries
        },
        jobs=JobPolicy(
            database_url=jobs_database,
            concurrency=job_concurrency or 2 * hardware.threads,
            max_unfinished=max_jobs,
            retention_seconds=retention_days and retention_days * _SECONDS_PER_DAY,
        ),
        max_input_bytes=max_input_mib * 2**20,
        grace_seconds=grace_seconds,
    )
    if prepare:
        with showing_progress():
            serving.prepare(deployment)
        return
    log_as_json()
    serving.serve(deployment)
    # Jobs that outlasted the grace hold threads, which a normal exit would wait for.
    logging.shutdown()
    os._exit(0)
