"""Game records, and the files that hold them. docs/formats.md gives the formats."""

from tafl_env.records.checking import Reading, without_limits
from tafl_env.records.files import check_records, check_text, read_records
from tafl_env.records.formats.otg import format_record
from tafl_env.records.formats.pgn import format_pgn
from tafl_env.records.formats.tags import without_folders
from tafl_env.records.record import GameRecord
from tafl_env.records.remarks import MARKS
from tafl_env.records.saving import append_records, parts_of, write_records
from tafl_env.records.tree import Node

__all__ = [
    "MARKS",
    "GameRecord",
    "Node",
    "Reading",
    "append_records",
    "check_records",
    "check_text",
    "format_pgn",
    "format_record",
    "parts_of",
    "read_records",
    "without_folders",
    "without_limits",
    "write_records",
]
