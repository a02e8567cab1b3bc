PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test lint system-packages

demo: .venv/base
	@mkdir -p build
	$(BIN)/vidtext scan samples/channel.mp4 --table --out build/report.html
	@echo "The report is $(CURDIR)/build/report.html"

test: system-packages .venv/dev .venv/gst .venv/rclone
	$(BIN)/pytest -q

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Only the tests need these: ffmpeg makes clips, openssl certificates, strace watches for sockets, Chromium opens the
# report, training draws with a font, Ray runs in a network namespace, and GStreamer hosts the element and serves RTSP.
# Tesseract reads two scripts, and Mosquitto is the MQTT broker. GStreamer's bindings and OpenTimelineIO are compiled.
PACKAGES := ffmpeg openssl strace chromium fontconfig fonts-dejavu-core iproute2 gstreamer1.0-tools gstreamer1.0-plugins-base \
	gstreamer1.0-plugins-good gstreamer1.0-libav \
	build-essential cmake libcairo2-dev libgirepository1.0-dev libgstreamer1.0-dev python-gi-dev \
	gir1.2-gst-plugins-base-1.0 gir1.2-gst-rtsp-server-1.0 tesseract-ocr-script-cyrl tesseract-ocr-script-hebr \
	mosquitto gstreamer1.0-plugins-bad

system-packages:
	@dpkg -s $(PACKAGES) >/dev/null 2>&1 || { \
		sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); \
		$$sudo apt-get update -q && $$sudo apt-get install -qy --no-install-recommends $(PACKAGES); }

# The tests' S3 server. Debian's rclone is too old to be one.
.venv/rclone: | $(BIN)/pip
	@rclone serve s3 --help 2>/dev/null | grep -q auth-key || micromamba create -qy -p $(CURDIR)/$@ -c conda-forge rclone

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	@touch $@

.venv/gst: vidtext/gstreamer/build.sh | .venv/dev system-packages
	$(BIN)/vidtext gst build
	@touch $@

# OpenTimelineIO's build takes the active environment's Python, or else any that it finds.
.venv/dev: pyproject.toml | $(BIN)/pip
	. $(BIN)/activate && pip install -q -e '.[dev]'
	@touch $@
