"""A small made-up database, in the format of each search program."""

import shutil
import subprocess

import numpy as np

from contactfold.protein.alphabet import AMINO_ACIDS
from tests.samples import UBIQUITIN, random_sequence, require


def relatives(count=60, seed=0):
    """Lineages that drift from ubiquitin, so that the far ends need several rounds."""
    rng, found = np.random.default_rng(seed), {}
    for number in range(count):
        if number % 12 == 0:
            letters = np.array([*UBIQUITIN])
        changed = rng.random(len(letters)) < 0.17
        letters = np.where(changed, rng.choice([*AMINO_ACIDS], len(letters)), letters)
        text = "".join(letters)
        shapes = [text, text[:30] + "GSG" + text[30:], text[:40] + text[44:], text[25:]]
        flank = random_sequence(number % 7 * 5, 1000 + number)
        found[f"relative{number}"] = flank + shapes[number % 4] + flank
    return found | {"tandem": found["relative0"] + "GGSGGSG" + found["relative12"]}


def fasta_text():
    strangers = {f"stranger{k}": random_sequence(60 + k % 200, k) for k in range(400)}
    records = [*(relatives() | strangers).items()]
    order = np.random.default_rng(0).permutation(len(records))
    return "".join(f">{records[k][0]} made up OX={k}\n{records[k][1]}\n" for k in order)


def run_program(name, *arguments, folder):
    # Debian keeps HH-suite's lesser programs off PATH.
    found = shutil.which(name) or shutil.which(f"/usr/libexec/hhsuite/{name}-plain")
    command = [require(found, name), *map(str, arguments)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def hhsuite_database(folder):
    """One entry for each sequence."""
    (folder / "entries").mkdir(parents=True)
    for record in fasta_text().split(">")[1:120]:
        (folder / "entries" / record.split()[0]).write_text(f">{record}")
    files = ("db_a3m.ffdata", "db_a3m.ffindex")
    run_program("ffindex_build", "-s", *files, "entries", folder=folder)
    options = ["-f", "-x", 0.3, "-c", 4, "-I", "a3m", "-i", "db_a3m", "-o", "db_cs219"]
    run_program("cstranslate", *options, folder=folder)
    # HHblits makes the HMMs that are absent, but crashes if all are.
    name = min((folder / "entries").iterdir()).name
    run_program("hhmake", "-i", f"entries/{name}", "-o", name, folder=folder)
    run_program(
        "ffindex_build", "-s", "db_hhm.ffdata", "db_hhm.ffindex", name, folder=folder
    )
    return folder / "db"


def mmseqs_database(folder):
    folder.mkdir()
    (folder / "input").write_text(fasta_text())
    run_program("mmseqs", "createdb", "input", "db", folder=folder)
    return folder / "db"


def hit_names(homologues):
    lines = homologues.a3m.decode().splitlines()
    return [header[1:].split()[0] for header in lines[2::2]]
