PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint system-packages

demo: .venv/base
	$(BIN)/vidtext scan samples/channel.mp4

test: system-packages .venv/dev
	$(BIN)/pytest -q

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Only the tests need these: ffmpeg makes clips, strace watches for sockets, Chromium opens the report,
# and training draws with a font.
system-packages:
	@command -v ffmpeg >/dev/null && command -v strace >/dev/null && command -v chromium >/dev/null && [ -d /usr/share/fonts ] || { \
		sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); \
		$$sudo apt-get update -q && $$sudo apt-get install -qy --no-install-recommends ffmpeg strace chromium fonts-dejavu-core; }

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	@touch $@

.venv/dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[dev]'
	@touch $@
