PYTHON ?= python3
VENV ?= .venv
PYTEST_ARGS ?=
# Each process takes a run of neighbouring tests, so few of their shared fixtures are built twice.
PYTEST = bin/pytest -q -n auto --maxprocesses 4 --dist worksteal $(PYTEST_ARGS)

.PHONY: demo test test-lowest test-newest test-torch lint clean

demo: $(VENV)/installed
	$(VENV)/bin/qbc demo

test: $(VENV)/installed-test
	$(VENV)/$(PYTEST)

test-lowest test-newest: test-%: .venv-%/ready
	.venv-$*/$(PYTEST)

# The real models and real pixels, in an environment of their own: the other tests need no PyTorch.
test-torch: .venv-torch/ready
	QBC_TEST_TORCH=1 .venv-torch/bin/pytest -q tests/with_torch $(PYTEST_ARGS)

lint: $(VENV)/installed-lint
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

clean:
	rm -rf $(VENV) .venv-lowest .venv-newest .venv-torch

INSTALL = $(VENV)/bin/python -m pip install -q -c constraints.txt -e

$(VENV)/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "qbc needs Python 3.11 or later; try make PYTHON=python3.13")'
	test -d $(VENV) || $(PYTHON) -m venv $(VENV)
	$(INSTALL) .
	@touch $@

$(VENV)/installed-test: $(VENV)/installed
	$(INSTALL) '.[ask,embed,postgres,dask,test]'
	@touch $@

$(VENV)/installed-lint: $(VENV)/installed-test
	$(INSTALL) '.[lint]'
	@touch $@

.venv-torch/ready: pyproject.toml constraints.txt
	test -d $(@D) || $(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install -q --no-compile torch==2.13.0
	$(@D)/bin/python -m pip install -q --no-compile -c constraints.txt -e '.[embed,torch]' \
		hypothesis pyte pytest pytest-asyncio pytest-timeout
	@touch $@

.venv-lowest/ready .venv-newest/ready: .venv-%/ready: pyproject.toml .ci/environment
	rm -rf $(@D)
	PYTHON=$(PYTHON) .ci/environment $* $(@D)
	@touch $@
