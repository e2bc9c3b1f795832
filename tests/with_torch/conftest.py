"""These need the torch extra and the hub. `make test-torch` runs them, and then none may skip."""

import os

collect_ignore_glob = [] if os.environ.get("QBC_TEST_TORCH") else ["test_*.py"]
