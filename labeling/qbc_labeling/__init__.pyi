from .items import Item as Item
from .session import Session as Session
