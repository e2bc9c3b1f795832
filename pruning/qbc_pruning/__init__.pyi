from .ordering import Ordering as Ordering
from .ordering import order_members as order_members
