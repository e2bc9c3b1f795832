"""All that touches disk: the session database, and the readers and writers of files."""

import lazy_loader

# The names are listed in __init__.pyi and load on first use, which keeps start-up fast.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
