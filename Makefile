# Every target does its own set-up. Choose another Python with `make PYTHON=python3.13 …`.
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
# Without cached bytecode, every launch compiles the whole package, and the tests launch many.
unexport PYTHONDONTWRITEBYTECODE

# macOS always has a display. Elsewhere, one of two variables says so.
HAS_DISPLAY := $(DISPLAY)$(WAYLAND_DISPLAY)$(filter Darwin,$(shell uname))

.PHONY: run test compiled lint bench validate soak exports headset installs models gallery reference docs opengl windows test-tools

run: opengl .venv/has-base
	@test -e orndroids.toml || $(BIN)/orndroids init
ifneq ($(HAS_DISPLAY),)
	$(BIN)/orndroids
else
	@echo "There is no display, so the flock goes to a file."
	$(BIN)/orndroids render orndroids.toml -o "$(CURDIR)/orndroids.png"
endif

test:
	@$(MAKE) --no-print-directory -j2 compiled test-tools lint
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

compiled: .venv/has-test
	$(BIN)/python -m tests.warm_up

lint: .venv/has-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: export ORNDROIDS_YARDSTICK ?= $(wildcard ../shared/yardstick.c)
bench: windows .venv/has-test .venv/has-bench
	@sh .ci/system-packages gcc libc6-dev
	$(BIN)/python -m tests.benchmarks

validate: .venv/has-test
	$(BIN)/pytest -n 2 -m slow
	$(BIN)/python -m tests.flock.validate

soak: windows .venv/has-test
	$(BIN)/python -m tests.soak

exports: opengl .venv/has-test .venv/tools/ready
	@sh .ci/system-packages firefox-esr xvfb xauth
	ORNDROIDS_TOOLS=.venv/tools $(BIN)/pytest -rP tests/export/outside/check_*.py

# Blender wants a NumPy of its own, and so an environment of its own.
.venv/tools/ready: | $(BIN)/pip
	@command -v npm >/dev/null || sh .ci/system-packages nodejs npm
	@sh .ci/system-packages libxrender1 libxi6 libxfixes3 libxkbcommon0 libsm6
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check bpy
	npm install --silent --no-save --prefix $(@D) gltf-validator
	@touch $@

# Debian 13 has Monado 25. On an older system, tests/rooms/headset/debian13.sh stands in.
headset: windows .venv/has-test .venv/has-headset
	@sh .ci/system-packages monado-service libopenxr1-monado mesa-vulkan-drivers
	$(BIN)/pytest tests/rooms/headset

installs: opengl .venv/has-test
	$(BIN)/python -m tests.test_installs

models: .venv/has-test
	$(BIN)/python -m tests.presets.remake

gallery: test-tools .venv/has-test
	$(BIN)/python -m tests.render.gallery
	$(BIN)/python -m tests.manual.pictures
	$(BIN)/python -m tests.manual.sweep_picture
	$(BIN)/python -m tests.formats.tracks.picture
	$(BIN)/python -m tests.lab.figures
	$(BIN)/python -m tests.viewer.screenshot
	$(BIN)/python -m tests.rooms.cube.screenshot

reference: .venv/has-test
	$(BIN)/python -m tests.manual.reference

# The sources start at the root, so that the README and the changes are pages too.
docs: .venv/has-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env -c docs -d docs/_build/doctrees \
		. docs/_build/site
	@echo "Open $(CURDIR)/docs/_build/site/index.html"

opengl:
	@sh .ci/system-packages libgl1 libegl1 libgl1-mesa-dri

windows: opengl
	@sh .ci/system-packages xvfb xauth xdotool x11-utils openbox weston

# A browser for exported pages, and fonts for text in every script.
test-tools: windows
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null || \
		sh .ci/system-packages chromium
	@sh .ci/system-packages fontconfig libfribidi0 \
		fonts-noto-core fonts-noto-cjk fonts-noto-color-emoji

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Orndroids needs Python 3.11 or later. Name one: make PYTHON=python3.11")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || sh .ci/system-packages $(notdir $(PYTHON))-venv
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/pip
	@echo "Installing Python packages into .venv."
	$(BIN)/pip install --quiet --disable-pip-version-check --no-compile -e ".$(if $(filter base,$*),,[$*])"
	@touch $@
