"""The options that several commands share."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from contactfold import options

_FILES, _HARDWARE, _MODELS = "Output", "Hardware", "Models"


def given(context: Context) -> dict[str, Any]:
    """Return a command's options, which have the same names in the Python API."""
    return context.params | {"inputs": context.params["inputs"] or ()}


def _option(panel: str, help: str, metavar: str, default: object = False) -> Any:
    shown = str(default) if default else False
    return Option(help=help, metavar=metavar, show_default=shown, rich_help_panel=panel)


_search, _decoys = partial(_option, "Search"), partial(_option, "Decoys")
_models = partial(_option, _MODELS)


Inputs = Annotated[
    list[str] | None,
    Argument(
        metavar="INPUT",
        help="A FASTA file, an alignment, a folder, a bare sequence, or - for "
        "standard input.",
        show_default=False,
    ),
]
Prediction = Annotated[
    Path, Argument(help="Contacts, a model, or a folder of them.", show_default=False)
]
Query = Annotated[
    str | None,
    Option(help="The sequence, FASTA file or folder, for formats that do not hold it."),
]
Msa = Annotated[
    list[Path] | None,
    Option(help="An alignment with the query among its rows. Repeat it for a complex."),
]
Taxa = Annotated[
    Path | None, Option(help="A table of name and taxon, to pair alignments by.")
]
Force = Annotated[
    bool, Option("--force", help="Redo the targets that a batch has already finished.")
]
Timeout = Annotated[
    float | None, Option(help="Give up on a target after so long.", metavar="SECONDS")
]
NoMsa = Annotated[bool, Option("--no-msa", help="Use only the query.")]
Profile = Annotated[
    Path | None, Option(help="A PSSM, HHM, HMM or table, in place of an alignment.")
]
Method = Annotated[
    options.Method, Option(help="gremlin, psicov and mi need an alignment.")
]
Model = Annotated[options.Model, Option(help="ESM-2 650M, or the quicker 35M.")]
Native = Annotated[
    Path | None, Option(help="A PDB or mmCIF file to score against, or a folder.")
]
Fold = Annotated[
    bool, Option("--fold", help="Build 3D models too.", rich_help_panel=_MODELS)
]
Models = Annotated[
    int | None, _models("How many to keep.", "N", options.Folding.models)
]
Start = Annotated[Path | None, _models("A model of your own to refine.", "MODEL")]
Rounds = Annotated[
    int | None, _models("Times that models re-rank the contacts.", "N", 1)
]
Relax = Annotated[
    bool,
    Option("--relax", help="Add side chains, with OpenMM.", rich_help_panel=_MODELS),
]
Detach = Annotated[
    bool, Option("--detach", help="Store jobs on the server, and print their ids.")
]
Seed = Annotated[int, Option(help="Decides decoys, and the rows of a deep alignment.")]
Decoys = Annotated[
    int | None, _decoys("How many to make.", "N", "1,000; 200 to fold from a list")
]
DecoyDir = Annotated[Path | None, _decoys("Use another program's instead.", "DIR")]
Keep = Annotated[int | None, _decoys("Use the best so many.", "N", "2%, at least 20")]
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
        "--format",
        help=f"Any of {', '.join(options.Format)}.",
        metavar="LIST",
        rich_help_panel=_FILES,
    ),
]
Top = Annotated[
    int | None,
    Option(
        help="Pairs in each list.",
        show_default="5L; L in scripts",
        metavar="N",
        rich_help_panel=_FILES,
    ),
]
Chain = Annotated[
    str | None,
    Option(
        help="The native's chain; for a complex, A,B.", show_default="the best match"
    ),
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

USUAL_FORMATS = ",".join(options.USUAL_FORMATS)
DEFAULT_ADDRESS = "127.0.0.1:50051"
DEFAULT_OUTPUT = Path("results")
