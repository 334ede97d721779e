"""`python -m contactfold`."""

from contactfold.cli.main import program

program()
