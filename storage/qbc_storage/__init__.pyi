from .copying import copy_session as copy_session
