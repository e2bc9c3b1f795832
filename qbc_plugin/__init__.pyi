from .errors import QbcError as QbcError
