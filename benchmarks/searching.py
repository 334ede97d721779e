"""The built-in search beside `jackhmmer`, on the Swiss-Prot of `metastudent-data`."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, Row
from benchmarks.coupling import DOZEN
from benchmarks.servers import CONTACTFOLD
from contactfold.files import whole_file
from contactfold.formats.a3m import read_records
from contactfold.formats.source import Source
from contactfold.options import Search

_BLAST_DATABASE = Path("/usr/share/metastudent-data/dataset_201401/BPO/goasp.fasta")


def search(bench: Bench) -> Iterator[Row]:
    """Whole commands with the same rounds and E-value, on two threads."""
    programs = all(map(shutil.which, ("jackhmmer", "blastdbcmd")))
    if not programs or not _BLAST_DATABASE.parent.exists():
        yield {"skipped": "it needs Debian's hmmer, ncbi-blast+ and metastudent-data"}
        return
    database = bench.work / "swissprot.fasta"
    if not database.exists():
        with whole_file(database) as scratch:
            bench.timed(
                "blastdbcmd", "-db", _BLAST_DATABASE, "-entry", "all", output=scratch
            )
    example = bench.targets("psicov") / f"{DOZEN[0]}.fasta"
    # The screen compiles once for each installation.
    bench.timed(
        *CONTACTFOLD,
        "align",
        example,
        "--database",
        example,
        "--no-cache",
        "-o",
        bench.folder,
    )
    for name in DOZEN[1::2]:
        yield bench.kept(f"search-{name}", partial(_query, bench, database, name))


def _query(bench: Bench, database: Path, name: str) -> Row:
    query, folder = bench.targets("psicov") / f"{name}.fasta", bench.folder / "search"
    stockholm = bench.folder / f"{name}.sto"
    settings = [
        "-N",
        Search.iterations,
        "--incE",
        Search.evalue,
        "--incdomE",
        Search.evalue,
    ]
    theirs = bench.timed(
        "jackhmmer", "--cpu=2", *settings, "--noali", "-A", stockholm, query, database
    )
    options = ["--database", database, "--threads=2", "--no-cache", "-o", folder]
    ours = bench.timed(*CONTACTFOLD, "align", query, *options)

    lines = stockholm.read_text().splitlines()
    their_hits = {line.split()[1] for line in lines if "[subseq from]" in line}
    [found] = folder.glob(f"{name}*/*.a3m")
    _, *records = read_records(Source.open(found))
    our_hits = {record.header.split()[0] for record in records}
    return {
        "query": name,
        "jackhmmer s": theirs.seconds,
        "our s": ours.seconds,
        "our peak GB": ours.peak_gb,
        "hits of both": len(our_hits & their_hits),
        "only jackhmmer's": len(their_hits - our_hits),
        "only ours": len(our_hits - their_hits),
    }
