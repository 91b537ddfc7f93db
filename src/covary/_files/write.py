"""Results out: whole or not at all, never over an input, and harmless wherever they are opened."""

import os
import re
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import TextIO

import polars as pl
import polars.selectors as cs

from covary._errors import InputError, check_choice, first_line

FRAME_EXTENSIONS = (".csv", ".json", ".parquet")
ROWS_AT_A_TIME = 50_000

_FORMULA_START = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"
# Controls, and the marks that reverse the direction of the text after them.
_UNSAFE_CODES = (*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A))
_ESCAPES = {chr(code): repr(chr(code))[1:-1] for code in _UNSAFE_CODES}
_RAW_IN_JSON = re.compile(f"[{''.join(char for char in _ESCAPES if char > ' ')}]")

PathLike = str | os.PathLike[str]


def check_output(
    path: PathLike, inputs: Sequence[Path], extensions: Collection[str] | None = FRAME_EXTENSIONS
) -> None:
    """Refuse a path that cannot take the output. With `extensions=None`, any name will do."""
    target = Path(path).expanduser()
    try:
        problem = _place_problem(target, inputs)
    except (OSError, ValueError) as error:
        problem = f"{first_line(error)}."
    if not problem and extensions is not None and target.suffix.lower() not in extensions:
        problem = f"its name must end in one of {', '.join(extensions)}."
    if problem:
        raise InputError(f"Cannot write {str(path)!r}: {problem}")


def write_whole(path: PathLike, write: Callable[[Path], object], inputs: Sequence[Path]) -> None:
    """Have `write` fill a draft beside `path`, which takes its place only once complete."""
    check_output(path, inputs, extensions=None)
    target = Path(path).expanduser().resolve()
    draft = target.with_name(f".covary-{os.urandom(6).hex()}{target.suffix}")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        write(draft)
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        reason = error.strerror or first_line(error)
        raise InputError(f"Cannot write {str(path)!r}: {reason}.") from error
    finally:
        draft.unlink(missing_ok=True)


def write_frame(frame: pl.DataFrame, path: PathLike, inputs: Sequence[Path]) -> None:
    """Write CSV, JSON or Parquet, as the extension says."""
    check_output(path, inputs)
    format = Path(path).suffix.lower().removeprefix(".")

    def write(draft: Path) -> None:
        if format == "parquet":
            with draft.open("wb") as binary:
                frame.write_parquet(binary)
        else:
            with draft.open("w", encoding="utf-8", newline="") as stream:
                print_frame(frame, format, stream)

    write_whole(path, write, inputs)


def print_frame(frame: pl.DataFrame, format: str, stream: TextIO) -> None:
    """Write CSV or JSON to a stream, a slice at a time so that a closed pipe stops the work."""
    check_choice("format", format, ("csv", "json"))
    for piece in _csv_pieces(frame) if format == "csv" else _json_pieces(frame):
        stream.write(piece)


def _place_problem(target: Path, inputs: Sequence[Path]) -> str | None:
    folder = target.resolve().parent
    if target.is_dir():
        return "it is a folder. Give a file name."
    if not folder.is_dir():
        return f"there is no folder {str(target.parent)!r}."
    if target.exists():
        if any(source.exists() and target.samefile(source) for source in inputs):
            return "it is the input. Choose another name."
        if not target.is_file():
            return "it is not an ordinary file. Use --format to print the result."
        if not os.access(target, os.W_OK):
            return "it is read-only."
    return None if os.access(folder, os.W_OK) else "its folder is read-only."


def _csv_pieces(frame: pl.DataFrame) -> Iterator[str]:
    header = pl.DataFrame([frame.columns], orient="row")
    for rows in (header, *frame.iter_slices(ROWS_AT_A_TIME)):
        text = (cs.string() | cs.categorical() | cs.enum()).cast(pl.String)
        inert = text.str.replace(_FORMULA_START, "'${1}").str.replace_many(_ESCAPES)
        yield rows.with_columns(inert).write_csv(include_header=False)


def _json_pieces(frame: pl.DataFrame) -> Iterator[str]:
    yield "["
    for index, rows in enumerate(frame.iter_slices(ROWS_AT_A_TIME)):
        # Polars writes NaN and infinities as null, and escapes only the controls below U+0020.
        records = rows.write_ndjson().rstrip("\n").replace("\n", ",\n")
        escaped = _RAW_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", records)
        yield (",\n" if index else "\n") + escaped
    yield "\n]\n"
