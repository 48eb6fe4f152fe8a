"""Text files and tables, read as people and spreadsheets save them, and written so that they open safely."""

import csv
import gzip
import io
import json
import math
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import TextIO

from echolex.arguments import StrPath
from echolex.errors import InputError
from echolex.results import Hit, Occurrence, Term

HIT_COLUMNS = ("query", "recording", "start", "end", "score", "path")
TERM_COLUMNS = ("term", *HIT_COLUMNS[1:])

Paths = Mapping[str, StrPath]

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first. Apostrophes that were
# there already count as part of the start, so taking one off always gives back the original.
_FORMULA = re.compile(r"['\s]*[=+\-@]")
# A spreadsheet may split at any of these, whichever the file uses, and the next piece could be a formula.
_NEEDS_QUOTES = re.compile(r'[\t,;"\n]')
_GROUPED = re.compile(r"-?\d{1,3}(?P<mark>[ ,.'])\d{3}(?:(?P=mark)\d{3})*(?!(?P=mark))[.,]\d+")
_ROWS_ABOVE_HEADER = 20
# Other names for a column, which count only where its own is absent.
_ALIASES = {
    "recording": ("recording_id", "f_id", "file", "filename", "file_name", "path"),
    "speaker": ("speaker_id",),
    "start": ("onset",),
    "end": ("offset",),
}

_Rows = Iterator[tuple[str, list[str]]]  # Each row's place and cells.


def fold(name: str) -> str:
    """A name without the differences that people do not see or mean: case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def some(names: Iterable[str], most: int = 3) -> str:
    """The first few names, for a message."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def read_text(path: StrPath) -> str:
    """The text of a Unicode file, gzipped or not, with `\\n` for every kind of line ending."""
    try:
        data = Path(path).read_bytes()
        if Path(path).suffix.lower() == ".gz":
            data = gzip.decompress(data)
        text = data.decode(json.detect_encoding(data))
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: a damaged gzip file: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save it as UTF-8 (or CSV UTF-8)") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_lines(path: StrPath) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, stripped, after its place ("FILE, line N") for use in messages."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line := line.strip():
            yield f"{path}, line {number}", line


def parse_number(text: str, place: str) -> float:
    """A finite number. A lone point or comma is the decimal mark, and any other mark groups thousands."""
    try:
        number = float(text)
    except ValueError:
        number = _as_typed(text)
    if not math.isfinite(number):
        raise InputError(f"{place}: expected a number, not {text[:40]!r}")
    return number


def _as_typed(text: str) -> float:
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped["mark"], "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def parse_span(start: str, end: str, place: str) -> tuple[float, float]:
    """A start and a later end, in seconds."""
    span = parse_number(start, place), parse_number(end, place)
    if not 0 <= span[0] < span[1]:
        raise InputError(f"{place}: {start} to {end} is not a stretch of time")
    return span


@dataclass(frozen=True, slots=True)
class Row:
    """A table's row. `row["name"]` is a cell's text, which is empty if an optional column is absent."""

    place: str
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str) -> float:
        return parse_number(self[column], f"{self.place}, column {column}")

    def span(self) -> tuple[float, float]:
        return parse_span(self["start"], self["end"], self.place)


class NoHeaderError(InputError):
    """No row of the file names the columns that are needed."""


def read_table(path: StrPath, columns: Sequence[str]) -> Iterator[Row]:
    """The rows under the first line that names all of `columns`, in any order and case.

    That line also shows whether tabs, commas or semicolons part the cells, or which sheet of a workbook is
    meant. Other columns are kept, under their names in snake case.
    """
    for reading in _sheets(path) if is_workbook(path) else _splittings(path):
        rows = _tidied(reading)
        for place, cells in islice(rows, _ROWS_ABOVE_HEADER):
            header = [fold(re.sub("[-_]", " ", cell)).replace(" ", "_") for cell in cells]
            for column in set(columns) - set(header):
                if other := next((name for name in _ALIASES.get(column, ()) if name in header), None):
                    header[header.index(other)] = column
            if set(columns) <= set(header):
                if twice := [column for column in columns if header.count(column) > 1]:
                    raise InputError(f"{place}: two columns are called {twice[0]}")
                return _under(header, (row for row in rows if row[1] != cells))  # Joined tables repeat it.
    raise NoHeaderError(f"{path}: needs a header row with the columns {', '.join(columns)}")


def is_workbook(path: StrPath) -> bool:
    return Path(path).suffix.lower() in (".ods", ".xls", ".xlsx")


def _sheets(path: StrPath) -> Iterator[_Rows]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in book.sheet_names
            }
    except (CalamineError, OSError) as error:
        raise InputError(f"{path}: cannot be read as a workbook: {error}") from error
    for name, rows in sheets.items():
        yield (
            (f"{path}, sheet {name}, row {number}", [_as_shown(cell) for cell in row])
            for number, row in enumerate(rows, 1)
        )


def _as_shown(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _splittings(path: StrPath) -> Iterator[_Rows]:
    text = read_text(path)
    return (_split(text, delimiter, path) for delimiter in "\t,;|")


def _split(text: str, delimiter: str, path: StrPath) -> _Rows:
    # Only a cell that is never closed can reach the blank line that is added at the end.
    reader = csv.reader(io.StringIO(f"{text}\n\n"), delimiter=delimiter, skipinitialspace=True)
    place, last = f"{path}, line 1", text.count("\n") + 2
    try:
        for cells in reader:
            if cells and reader.line_num == last:
                raise InputError(f"{place}: a quotation mark is never closed")
            yield place, cells
            place = f"{path}, line {reader.line_num + 1}"
    except csv.Error as error:
        raise InputError(f"{place}: an enormous cell, or a quotation mark that is never closed") from error


def _tidied(rows: _Rows) -> _Rows:
    for place, cells in rows:
        if any(tidy := [_unguard(cell.replace("\0", "").strip()) for cell in cells]):
            yield place, tidy


def _under(header: list[str], rows: _Rows) -> Iterator[Row]:
    for place, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(f"{place}: {len(cells)} cells, but the header has {len(header)}")
        yield Row(place, dict(zip(header, cells, strict=False)))


def check_target(path: Path, columns: Sequence[str]) -> None:
    """Refuses, before any work is done, a name under which writing this kind of table would fail or do harm.

    Only an earlier table of the kind is replaced. `-o` before a list of files is an easy slip.
    """
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path}: name a file, in a folder that exists")
    if is_workbook(path):
        raise InputError(f"{path}: echolex writes no workbooks. Name a .csv file, which spreadsheets open")
    if path.is_file() and path.stat().st_size:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            header = re.findall(r"\w+", file.readline(1000))
        if header[: len(columns)] != list(columns):
            raise InputError(f"{path}: holds something else, and the table would replace it. Name a new file")


def write_table(target: StrPath | TextIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Writes tab-separated UTF-8, or comma-separated if the file's name ends in `.csv`.

    Pass numbers as numbers, rounded as you want them: only text is guarded against becoming a formula.
    """
    if not isinstance(target, str | PathLike):
        target.writelines(_lines("\t", columns, rows))
        return
    # Excel needs the byte-order mark to read a CSV file as UTF-8. Scripts that read TSV trip over it.
    delimiter, encoding = (",", "utf-8-sig") if Path(target).suffix.lower() == ".csv" else ("\t", "utf-8")
    with Path(target).open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
        file.writelines(_lines(delimiter, columns, rows))


def _lines(delimiter: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    return (delimiter.join(map(_cell, row)) + "\n" for row in chain([columns], rows))


def _cell(value: object) -> str:
    if isinstance(value, (int, float)) or not isinstance(value, str | PathLike):  # The first test is quicker.
        return "" if value is None else str(value)
    return _text_cell(str(value))


@lru_cache(1 << 16)  # Ids and paths recur.
def _text_cell(text: str) -> str:
    text = guard(text.replace("\r", "\n"))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def guard(text: str) -> str:
    """The text in a form that no spreadsheet takes for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_terms(target: StrPath | TextIO, terms: Iterable[Term], paths: Paths) -> None:
    """Writes the terms table. `paths` gives the audio file of each recording, where known."""
    rows = ((term.number, *place_cells(one, paths)) for term in terms for one in term.occurrences)
    write_table(target, TERM_COLUMNS, rows)


def write_hits(target: StrPath | TextIO, hits: Iterable[Hit], paths: Paths) -> None:
    """Writes the hits table. `paths` gives the audio file of each recording, where known."""
    write_table(target, HIT_COLUMNS, ((hit.query, *place_cells(hit, paths)) for hit in hits))


def place_cells(one: Hit | Occurrence, paths: Paths) -> tuple[object, ...]:
    """The cells under `recording start end score path`."""
    return (
        one.recording,
        round(one.start, 3),
        round(one.end, 3),
        round(one.score, 4),
        paths.get(one.recording),
    )


def read_hits(path: StrPath, key: str = "query") -> tuple[list[Hit], dict[str, Path]]:
    """The hits in a table, in its order, and the audio file of each recording that it gives one for.

    With the `key` "term", it reads a terms table as the hits of its terms.
    """
    hits, paths = [], {}
    for row in read_table(path, (key, *HIT_COLUMNS[1:-1])):
        if not (row[key] and row["recording"]):
            raise InputError(f"{row.place}: needs a {key} and a recording")
        hits.append(Hit(row["recording"], *row.span(), row[key], row.number("score")))
        if row["path"]:
            paths[row["recording"]] = row["path"]
    return hits, {recording: Path(file) for recording, file in paths.items()}
