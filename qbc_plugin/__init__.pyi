from .committees import members_of as members_of
from .errors import QbcError as QbcError
from .members import Members as Members
