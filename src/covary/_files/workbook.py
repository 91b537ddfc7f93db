"""Excel and OpenDocument workbooks."""

import logging
from dataclasses import replace
from datetime import date, time

import fastexcel
import polars as pl

from covary._errors import InputError, did_you_mean, first_line
from covary._files.layout import HEAD_ROWS, TAIL_ROWS, decide_footer, decide_layout
from covary._files.limits import check_width
from covary._files.options import ReadOptions
from covary._files.raw import HeldStretch, RawTable
from covary._files.tidy import tidy_header, without_filler_rows
from covary._files.wording import listed, quoted

# A first sheet with fewer rows than this, or one column, is taken for a cover or notes.
FEWEST_TABLE_ROWS = 15
MOST_SHEETS_LISTED = 10
# A cell that holds only a time of day comes as a moment on Excel's day zero.
_DAYS_ZERO = [date(1899, 12, 30), date(1899, 12, 31), date(1904, 1, 1)]

# Without a handler, Python prints fastexcel's remark on each empty column.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


def read_workbook(data: bytes, options: ReadOptions) -> RawTable:
    try:
        book = fastexcel.read_excel(data)
        name, sheet = _choose_sheet(book, options.sheet)
        table = _read_sheet(book, name, pl.DataFrame(sheet), options)
    except (fastexcel.FastExcelError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"it is not a readable workbook ({first_line(error)}). "
            "If it has a password, save it without one."
        ) from error
    others = [other for other in book.sheet_names if other != name]
    if options.sheet is not None or not others:
        return table
    notice = f"Read sheet {quoted(name)}, not {listed(others)} (--sheet overrides)."
    return replace(table, notices=[notice, *table.notices])


def _choose_sheet(
    book: fastexcel.ExcelReader, wanted: str | int | None
) -> tuple[str, fastexcel.ExcelSheet]:
    names = book.sheet_names if wanted is None else [_sheet_name(book.sheet_names, wanted)]
    sheets = {}
    for name in names:
        sheet = sheets[name] = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        if sheet.visible == "visible" and sheet.width > 1 and sheet.height >= FEWEST_TABLE_ROWS:
            return name, sheet
    if not sheets:
        raise InputError("the workbook has no sheets.")
    return max(sheets.items(), key=lambda item: _merit(item[1]))


def _merit(sheet: fastexcel.ExcelSheet) -> tuple[bool, bool, int]:
    return sheet.visible == "visible", sheet.width > 1, sheet.width * sheet.height


def _sheet_name(names: list[str], wanted: str | int) -> str:
    if isinstance(wanted, str) and wanted in names:
        return wanted
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise InputError(
        f"there is no sheet {wanted!r}; the sheets are {listed(names, MOST_SHEETS_LISTED)}."
        + did_you_mean(str(wanted), names)
    )


def _read_sheet(
    book: fastexcel.ExcelReader, name: str, texts: pl.DataFrame, options: ReadOptions
) -> RawTable:
    if texts.is_empty():
        raise InputError(f"sheet {quoted(name)} is empty.")
    check_width(texts.width, options)
    skipped = options.skip_rows or 0
    layout = decide_layout(texts.slice(skipped, HEAD_ROWS).fill_null("").rows(), options)
    start = skipped + layout.first_data_row
    filled = texts.select(pl.any_horizontal(pl.all().is_not_null()).arg_true().max()).item()
    body = texts.slice(start, max(filled + 1 - start, 0))
    footer, footer_notices = decide_footer(body.tail(TAIL_ROWS).fill_null("").rows(), options)
    body = body.head(max(body.height - footer, 0))
    if not body.is_empty():
        body = _with_cell_types(book, name, start, body)
    header = layout.header and tidy_header(
        [cell.removesuffix(" 00:00:00") for cell in layout.header]
    )
    stretch = HeldStretch(*without_filler_rows(body, header or ()))
    return RawTable([stretch], header, body.dtypes, [*layout.notices, *footer_notices])


def _with_cell_types(
    book: fastexcel.ExcelReader, name: str, start: int, texts: pl.DataFrame
) -> pl.DataFrame:
    """Columns of numbers or dates keep their cells' own values; the others stay text."""

    def load(dtypes: fastexcel.DType | None) -> pl.DataFrame:
        sheet = book.load_sheet(
            name,
            header_row=None,
            skip_rows=start,
            n_rows=texts.height,
            schema_sample_rows=None,
            dtypes=dtypes,
        )
        return pl.DataFrame(sheet)

    columns = {
        text.name: _merged(typed, text) for text, typed in zip(texts, load(None), strict=True)
    }
    mixed = [name for name, column in columns.items() if _may_be_rounded(column)]
    if mixed:
        numbers = load("float")
        columns |= {name: _unrounded(columns[name], numbers[name]) for name in mixed}
    return pl.DataFrame(columns)


def _merged(typed: pl.Series, text: pl.Series) -> pl.Series:
    if typed.dtype not in (pl.String, pl.Null) and typed.null_count() == text.null_count():
        return _narrowed(typed)
    # fastexcel drops words such as "NA" from a typed column, and they must be counted.
    # A fourth decimal shows that the point in a number cell does not mark thousands.
    return text.str.replace(r"^(-?\d+\.\d{3})$", "${1}0") if typed.dtype.is_numeric() else text


def _narrowed(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Datetime:
        if column.dt.date().drop_nulls().is_in(_DAYS_ZERO).all():
            return column.dt.time()
        if (column.dt.time() == time.min).all():
            return column.dt.date()
    if column.dtype == pl.Float64 and ((column == column.round()) & (column.abs() < 2**53)).all():
        return column.cast(pl.Int64)
    return column


def _may_be_rounded(column: pl.Series) -> bool:
    return column.dtype == pl.String and column.cast(pl.Float64, strict=False).count() > 0


def _unrounded(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """fastexcel writes a number in a text column with nine decimals, which makes 1e-12 zero."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, text)
