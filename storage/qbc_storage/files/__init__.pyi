from .atomic import atomic_path as atomic_path
from .formats import open_source as open_source
from .options import ReadOptions as ReadOptions
from .source import Cell as Cell
from .source import MoreColumns as MoreColumns
from .source import Row as Row
from .source import Source as Source
