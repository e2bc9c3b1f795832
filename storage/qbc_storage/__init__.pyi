from .creating import copy_session as copy_session
