from .committees import prune as prune
from .ordering import Ordering as Ordering
from .ordering import order_members as order_members
from .strategy import PrunedStrategy as PrunedStrategy
