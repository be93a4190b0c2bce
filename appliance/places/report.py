"""What was loaded from each file."""

from pathlib import Path

from pydantic import BaseModel

MOST_LISTED = 10_000  # faulty rows of one file; any more are only counted


class RowFault(BaseModel):
    line: int  # in GeoJSON, the feature's number
    reason: str


class FileReport(BaseModel):
    path: Path
    format: str = ""
    language: str = ""
    rows: int = 0
    counts: dict[str, int] = {}  # addresses, ranges, crossings, landmarks...
    skipped_count: int = 0
    skipped: list[RowFault] = []
    warnings: list[RowFault] = []  # rows that were loaded in part

    def count(self, what: str) -> None:
        self.counts[what] = self.counts.get(what, 0) + 1

    def skip(self, line: int, reason: str) -> None:
        self.skipped_count += 1
        if len(self.skipped) < MOST_LISTED:
            self.skipped.append(RowFault(line=line, reason=reason))

    def warn(self, line: int, reason: str) -> None:
        if len(self.warnings) < MOST_LISTED:
            self.warnings.append(RowFault(line=line, reason=reason))

    def __str__(self) -> str:
        counts = ", ".join(f"{number:,} {what}" for what, number in self.counts.items())
        return f"{self.path} ({self.format}): {counts}; {self.skipped_count:,} rows skipped"
