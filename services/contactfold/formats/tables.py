"""Tables as programs and spreadsheets save them."""

import csv
from collections.abc import Callable, Iterable, Iterator

from contactfold.formats.source import Source

Line = tuple[int, str]
Row = dict[str, str]

MOST_TITLE_LINES = 10


def header_delimiter(line: str, is_header: Callable[[set[str]], object]) -> str | None:
    """Return what parts the cells of `line`, if their lower-case names will do."""
    return next((one for one in ",;\t|" if is_header(set(_names(line, one)))), None)


def rows_under(
    source: Source, header: str, delimiter: str, lines: Iterable[Line]
) -> Iterator[tuple[Line, Row]]:
    """Yield each line that holds anything, with its cells by their column's name."""
    names = _names(header, delimiter)
    for line in lines:
        cells = _cells(line[1], delimiter)
        if any(cells[len(names) :]):
            raise source.error(line[0], "more cells than the header has")
        if any(cells):
            yield line, dict(zip(names, cells + [""] * len(names), strict=False))


def named_rows(source: Source, columns: tuple[str, ...]) -> Iterator[tuple[int, Row]]:
    """Read a file whose header names `columns`, with each row's line number."""
    lines, first = (one for one in source.lines() if one[1][0] != "#"), ""
    for _, (_, text) in zip(range(MOST_TITLE_LINES), lines, strict=False):
        if delimiter := header_delimiter(text, set(columns).issubset):
            rows = rows_under(source, text, delimiter, lines)
            return ((line[0], row) for line, row in rows)
        first = first or text
    raise source.unreadable(
        None, first, f"expected a header with {' and '.join(columns)}"
    )


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def _cells(line: str, delimiter: str) -> list[str]:
    limited = line[: csv.field_size_limit()]
    row = next(csv.reader([limited], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in row]


def _names(line: str, delimiter: str) -> list[str]:
    return [cell.lower().replace(" ", "_") for cell in _cells(line, delimiter)]
