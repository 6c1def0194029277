# Every target sets up .venv by itself. PYTHON must be 3.11 or newer.
PYTHON ?= python3
BIN = .venv/bin
# The PyTorch release that the tests and the figures in the docs were run with.
TORCH ?= torch==2.13.0

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/semconc demo -o output/demo

test: lint .venv/parser
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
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

.venv/installed: setup.cfg pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade pip
	$(BIN)/python -m pip install --quiet "$(TORCH)" --editable ".[dev]"
	touch $@
