"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from contactfold import options

_FILES, _HARDWARE = "Output", "Hardware"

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
