import gc
import os
from uuid import uuid4

import pytest
from hypothesis import settings

# Test processes run side by side, and small matrices gain nothing from threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # or each full collection would go through all that has been imported


@pytest.fixture
def postgres_url():
    """A place for a session on the server that QBC_TEST_POSTGRES names."""
    server = os.environ.get("QBC_TEST_POSTGRES")
    if not server:
        pytest.skip("set QBC_TEST_POSTGRES to a PostgreSQL URL")
    import psycopg

    name = f"test_{uuid4().hex}"
    yield f"{server}?session={name}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"DROP SCHEMA IF EXISTS {name} CASCADE")


@pytest.fixture(params=["sqlite", "postgres"])
def where(request, tmp_path):
    """A place for a new session, once on each engine."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return str(tmp_path / "session.qbc")
