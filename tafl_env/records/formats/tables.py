"""CSV files with a game a row. A header names the columns; without one, their contents tell."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from tafl_env.errors import NotationError
from tafl_env.records.formats.columns import Columns, Row, find_columns, is_header, names_moves
from tafl_env.records.formats.tags import public_tags
from tafl_env.records.record import GameRecord
from tafl_env.records.transcript import MOVE_LIKE, Transcript, read_ending, read_number

_DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 200  # from which the separator and the columns are told
_TOTALS = re.compile(r"\W*+(?:grand |sub)?(?:total|sum)s?\b", re.IGNORECASE)
_FORMULA = re.compile(r"'*+[\s]*+[-=+@]")  # a spreadsheet would run it, but not after an apostrophe


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            cells = [cell.replace("\ufeff", "").strip().strip('"') for cell in cells]
            cells = [cell.removeprefix("'") if _FORMULA.match(cell) else cell for cell in cells]
            first = next(filter(None, cells), "")
            remark = first.startswith(("#", "```")) and not is_header(cells)
            if first and not (remark or _TOTALS.match(first)):
                yield Row(cells, line)
            line = reader.line_num + 1
    except csv.Error as error:
        raise NotationError(f"line {line}: {error}; is a quotation mark left open?") from None


def _is_game(row: Row, under_header: bool) -> bool:
    """Whether a row looks like a game with its particulars, and not like a line of a move list."""
    moves = [cell for cell in row.cells if MOVE_LIKE.search(cell)]
    others = [cell for cell in row.cells if cell and cell not in moves]
    numbers = sum(read_number(cell) is not None for cell in others)
    if under_header and len(row.cells) > 1:
        return bool(moves) or numbers > 1
    if len(moves) != 1 or "#" in moves[0] or "{" in moves[0]:
        return not moves and numbers > 1
    long = len(MOVE_LIKE.findall(moves[0])) > 2
    return numbers > 1 or any(map(read_ending, others)) or (long and bool(others))


def delimiter_of(text: str) -> str | None:
    """The separator under which the text is a table of games, if there is one."""
    counts: Counter[str] = Counter()
    for delimiter in filter(text.__contains__, _DELIMITERS):
        under_header, games, lists = False, 0, 0
        try:
            for row in islice(_rows(text, delimiter), _SAMPLE_ROWS):
                if _is_game(row, under_header):
                    games += 1
                elif any(map(MOVE_LIKE.search, row.cells)):
                    lists += 1
                else:
                    under_header |= is_header(row.cells)
        except NotationError:
            pass
        if games and games >= lists:
            counts[delimiter] = games + under_header
    return max(counts, key=counts.__getitem__, default=None)


def _transcript(row: Row, columns: Columns) -> Transcript:
    game = Transcript(row.line, tags={tag: row(at) for tag, at in columns.tags.items() if row(at)})
    extra = len(row.cells) - columns.width
    spilled = row.cells[columns.moves + 1 : columns.moves + 1 + extra] if extra > 0 else []
    if any(map(MOVE_LIKE.search, spilled)):  # moves with commas between them, and no quotes
        cells, end = row.cells, columns.moves + 1 + extra
        joined = [*cells[: columns.moves], " ".join(cells[columns.moves : end]), *cells[end:]]
        return _transcript(Row(joined, row.line), columns)
    game.add_moves(row(columns.moves), row.line)
    if not game.moves and any(len(MOVE_LIKE.findall(cell)) > 1 for cell in row.cells):
        game.fail(f"the moves are not in column {columns.moves + 1}, as in other rows", row.line)
    for side, column in columns.captures.items():
        if (count := read_number(row(column))) is not None:
            game.capture_counts[side] = count
    game.results, game.doubt = columns.read_results(row), columns.doubt(row)
    return game


def scan(text: str, delimiter: str) -> Iterator[Transcript]:
    rows = _rows(text, delimiter)
    header: Row | None = None
    columns: Columns | None = None
    held: list[Row] = []  # until there are enough to tell the columns by
    for row in chain(rows, [None]):
        is_game = row and (any(map(MOVE_LIKE.search, row.cells)) or _is_game(row, True))
        new_header = row and not is_game and is_header(row.cells)
        if held and (row is None or new_header or len(held) == _SAMPLE_ROWS):
            columns = find_columns(header, held)
            yield from (_transcript(each, columns) for each in held)
            held = []
        if row is None or (header and row.cells == header.cells):
            continue
        if new_header:
            header, columns = row, None
        elif is_game or _is_filled(row, header):
            if columns:
                yield _transcript(row, columns)
            else:
                held.append(row)
        elif not (held or columns or (header and is_header(header.cells))):
            header = row  # perhaps a title


def _is_filled(row: Row, header: Row | None) -> bool:
    """Whether a row without moves is a game all the same: damaged, or lost before it began."""
    names = header.cells if header else []
    has_moves = any(row(index) for index, name in enumerate(names) if names_moves(name))
    if has_moves and sum(map(bool, row.cells)) > 1:
        return True
    return len(row.cells) > 1 and any(map(read_ending, row.cells))


def _cells(record: GameRecord) -> dict[str, str]:
    result, start = record.result, record.to_start().start
    winner = result.winner or "draw" if result and not result.truncated else "unfinished"
    cells = {"moves": " ".join(map(str, record.moves)), "winner": winner}
    cells |= {"ending": result.reason if result else "", "variant": record.rules.name}
    if start != (record.rules.layout, record.rules.first):
        cells |= zip(("start position", "start turn"), start, strict=True)
    for key, value in public_tags(record).items():
        if cells.get(key) != value:
            cells[f"tag-{key}" if key in cells or is_header([key, ""]) else key] = value
    return cells


def _line(cells: Iterable[str]) -> str:
    csv.writer(line := io.StringIO()).writerow(
        f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells
    )
    return line.getvalue()


def format_table(records: Sequence[GameRecord]) -> tuple[list[str], str]:
    """A row for each game's main line, and their header. Excel needs a mark to see UTF-8."""
    games = [_cells(record) for record in records]
    names = list(dict.fromkeys(chain.from_iterable(games)))
    rows = [_line(game.get(name, "") for name in names) for game in games]
    return rows, "\ufeff" * (not all(map(str.isascii, rows))) + _line(names)
