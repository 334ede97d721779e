"""`python -m contactfold`."""

from contactfold.cli.main import main

main()
