"""How much a file may hold. docs/limits.md states the same figures."""

from dataclasses import dataclass

from qbc_plugin.errors import QbcError


@dataclass
class Limit:
    most: int
    excess: str  # what the file has or does, with a place for the figure
    remedy: str
    free: int = 0  # a limit that is a ratio allows this much at any rate

    def check(self, title: object, size: int, per: int = 1) -> None:
        if size > max(self.free, self.most * per):
            raise self.refusal(title)

    def refusal(self, title: object) -> QbcError:
        excess = self.excess.format(f"{self.most:,}")
        return QbcError(f"{title} {excess}, which is the limit; {self.remedy}.")


ROWS = Limit(10_000_000, "has over {} rows", "label a sample, and give the whole to qbc predict")
COLUMNS = Limit(10_000, "has over {} columns", "keep only the columns that you need")
CELL = Limit(10_000_000, "has a cell of over {} characters", "shorten it")
LINE = Limit(50_000_000, "has a line of over {} characters", "give each item a line of its own")
NESTING = Limit(32, "is nested more than {} levels deep", "flatten it")
# JSON documents and spreadsheets are parsed whole, so they must fit in memory.
WHOLE_FILE = Limit(1 << 30, "holds over {} bytes", "save it as CSV, JSON Lines or Parquet")
SHEET = Limit(50_000_000, "spans over {} cells", "delete the unused ones or save it as CSV")
DENSITY = Limit(
    25, "has over {} cells a character, nearly all blank", "keep only shared columns", 1_000_000
)
EXPANSION = Limit(
    500, "grows over {} times when decompressed", "if you trust it, save it as plain CSV", 1 << 26
)
LINE_BYTES = 100  # what a line adds to the decompressed size, since even a blank one takes time
