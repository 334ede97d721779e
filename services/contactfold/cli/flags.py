"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from contactfold import options

_FILES, _HARDWARE = "Output", "Hardware"


def _search(help: str, metavar: str, default: object = False) -> Any:
    shown = str(default) if default else False
    return Option(
        help=help, metavar=metavar, show_default=shown, rich_help_panel="Search"
    )


Inputs = Annotated[
    list[str] | None,
    Argument(
        metavar="INPUT",
        help="A FASTA file, an alignment, a folder, a bare sequence, or - for "
        "standard input.",
        show_default=False,
    ),
]
Database = Annotated[
    str | None,
    _search("A FASTA, HH-suite or MMseqs2 database; with --server, its name.", "PATH"),
]
MsaServer = Annotated[
    str | None, _search("Send the sequence to a ColabFold-style server.", "URL")
]
Iterations = Annotated[
    int | None, _search("The most rounds.", "N", options.Search.iterations)
]
Evalue = Annotated[
    float | None, _search("A hit's greatest E-value.", "E", options.Search.evalue)
]
MinCoverage = Annotated[
    float | None, _search("Keep hits that span this share of the query.", "0..1")
]
MinIdentity = Annotated[
    float | None, _search("Keep hits at least this like the query.", "0..1")
]
MaxIdentity = Annotated[
    float | None, _search("Drop hits more like a better one than this.", "0..1")
]
NoCache = Annotated[
    bool,
    Option(
        "--no-cache", help="Search again, and keep nothing.", rich_help_panel="Search"
    ),
]
Output = Annotated[
    Path,
    Option(
        "--output",
        "-o",
        help="Results go to DIR/NAME/.",
        metavar="DIR",
        rich_help_panel=_FILES,
    ),
]
Formats = Annotated[
    str,
    Option(
        "--format", help="The files to write.", metavar="LIST", rich_help_panel=_FILES
    ),
]
Top = Annotated[
    int | None,
    Option(
        help="Pairs in each list.",
        show_default="5L",
        metavar="N",
        rich_help_panel=_FILES,
    ),
]
Chain = Annotated[
    str | None, Option(help="The native's chain.", show_default="the best match")
]
Threads = Annotated[
    int | None,
    Option(
        help="Cores to use.", show_default="all", metavar="N", rich_help_panel=_HARDWARE
    ),
]
Device = Annotated[
    options.Device,
    Option(help="auto gives fusion a GPU if there is one.", rich_help_panel=_HARDWARE),
]
NumberType = Annotated[
    options.NumberType,
    Option(help="For ESM-2; auto is the quickest here.", rich_help_panel=_HARDWARE),
]
Server = Annotated[
    str | None,
    Option(help="A gateway to use.", metavar="HOST:PORT", show_default=False),
]
Json = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]

ALL_FORMATS = ",".join(options.Format)
DEFAULT_ADDRESS = "127.0.0.1:50051"
DEFAULT_OUTPUT = Path("results")
