# Every target sets up .venv by itself. PYTHON must be 3.11 or newer.
# gensim, which `grammaticalize` and its tests need, has wheels up to 3.13. So such a Python is
# taken if there is one, and otherwise python3, on which all other commands work.
HAS_GENSIM = import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))
PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11; do \
    $$name -c '$(HAS_GENSIM)' 2>/dev/null && echo $$name && exit; done; echo python3)
BIN = .venv/bin
# The PyTorch release that the tests and the figures in the docs were run with.
TORCH ?= torch==2.13.0

.PHONY: demo test lint

demo: .venv/demo
	$(BIN)/semconc demo -o output/demo

test: lint .venv/parser
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

# The English parser: from conda-forge if micromamba is at hand, else from spaCy's own releases.
.venv/parser: .venv/installed
	if command -v micromamba >/dev/null; then \
	    micromamba create --quiet --yes --no-deps --prefix "$(CURDIR)/.venv/conda" \
	        --channel conda-forge spacy-model-en_core_web_sm && \
	    dirname "$$(find "$(CURDIR)/.venv/conda" -name 'en_core_web_sm-*.dist-info')" \
	        > "$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')/parser.pth"; \
	else $(BIN)/python -m spacy download en_core_web_sm; fi
	touch $@

.venv/installed: .venv/demo
	$(BIN)/python -m pip install --quiet "$(TORCH)" --editable ".[dev]"
	touch $@

# The demo does not wait for the tools of the tests, nor fail for want of a wheel of one.
.venv/demo: setup.cfg pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade pip
	$(BIN)/python -m pip install --quiet "$(TORCH)" --editable ".[demo]"
	touch $@
