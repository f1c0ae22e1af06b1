"""Reading the workbooks of spreadsheet programs."""

import io

from python_calamine import CalamineError, CalamineWorkbook

from ballgym.errors import InputError
from ballgym.tables.columns import SURE_HEADER, KnownColumns
from ballgym.tables.parts import TablePart, find_header, split_at_headers


def read_workbook(data: bytes, source: str, columns: KnownColumns) -> list[TablePart]:
    """Return the parts of the one sheet that has the known columns."""
    sheets = {}
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            for name in book.sheet_names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                sheets[name] = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(f"{source} is not a workbook ({error}); save it again as xlsx.") from None

    headers = {name: find_header(rows, columns) for name, rows in sheets.items()}
    with_tables = [name for name in sheets if headers[name].known_cells >= SURE_HEADER]
    if len(with_tables) > 1:
        raise InputError(
            f"{source} has such a table on each of the sheets {', '.join(with_tables)}; "
            "put the rows to read on one sheet, and remove the others."
        )
    best = max(sheets, key=lambda name: headers[name].merit)
    return split_at_headers(iter(sheets[best]), headers[best].place, columns, source)
