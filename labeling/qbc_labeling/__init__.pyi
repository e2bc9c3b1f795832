from .items import Item as Item
from .session import Session as Session
from .model.committee import CommitteeClassifier as CommitteeClassifier
from .simulation.running import simulate as simulate
