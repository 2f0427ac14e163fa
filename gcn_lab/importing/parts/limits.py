"""How much data is accepted. Each limit is checked before the memory it guards is allocated."""

from __future__ import annotations

from dataclasses import dataclass

from gcn_core.errors import InputError

MEGABYTE = 2**20

MAX_NODES = 2_000_000
MAX_EDGES = 20_000_000
MAX_EDGE_ROWS = 2 * MAX_EDGES  # a file may list every edge in both directions
MAX_FEATURES = 2_000_000
MAX_FEATURE_VALUES = 100_000_000  # zeros are not stored and do not count
MAX_CLASSES = 1_000
MAX_COLUMNS = 20_000
MAX_CELLS = 160_000_000
MAX_LINE_LENGTH = 16_000_000
MAX_JSON_BYTES = 100 * MEGABYTE
MAX_JSON_RECORDS = 3_000_000
MAX_JSON_VALUES = 10_000_000
MAX_WORKBOOK_CELLS = 10_000_000
MAX_FILES = 10_000
MAX_TABLES = 1_100
MAX_UPLOAD_BYTES = 200 * MEGABYTE
MAX_UNPACKED_BYTES = 1024 * MEGABYTE

BATCH = 2_000_000  # edges or values handled in one go, so that the memory for the work does not grow with the data


def check_count(name: str, count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(f"{name} has {count:,} {things}, and the limit is {limit:,}. Use a part of it.")


@dataclass
class Allowance:
    """The running total of what one load has unpacked."""

    files: int = 0
    size: int = 0

    def take(self, name: str, size: int) -> None:
        self.files += 1
        if self.files > MAX_FILES:
            raise InputError(f"{name} holds more than the limit of {MAX_FILES:,} files. Give only the graph's.")
        self.grow(name, size)

    def grow(self, name: str, size: int) -> None:
        self.size += size
        if size < 0 or self.size > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{name} takes the data past the limit of {MAX_UNPACKED_BYTES // MEGABYTE:,} MB unpacked. "
                "Use a part of it."
            )
