from .ledger.items import Item as Item
from .model.committee import CommitteeClassifier as CommitteeClassifier
from .model.saving import load_model as load_model
from .session import Session as Session
from .simulation.running import simulate as simulate
