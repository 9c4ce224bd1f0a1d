PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# What `make demo` and `make test` need from the system, as PROBE:DEBIAN-PACKAGE.
SYSTEM := git:git bwrap:bubblewrap libgomp.so.1:libgomp1 ensurepip:python3-venv
SYSTEM_FOR_TESTS := $(SYSTEM) sshd:openssh-server node:nodejs npm:npm gpg:gnupg chromium:chromium
SYSTEM_FOR_TESTS += podman:podman runc:runc slirp4netns:slirp4netns
SYSTEM_FOR_TESTS += redis-server:redis-server pg_virtualenv:postgresql gcc:gcc
JS_RUNNERS := $(foreach runner,jest vitest,tests/toolchains/npm/$(runner)/node_modules/.installed)

# Nothing is compiled when it is installed, so Python must be free to keep what it compiles.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: bench demo test test-quick lint release test-vm system system-for-tests system-for-venv

demo: $(VENV)/.installed | system
	rm -rf .demo
	cp -R manifests/calculator .demo
	$(BIN)/hornet --root .demo build goal.yaml $(ARGS)

# Some tests run make, which must not inherit this one's flags.
test: system-for-tests $(VENV)/.compiled $(JS_RUNNERS)
	MAKEFLAGS= HORNET_TEST_JS_RUNNERS=required $(BIN)/pytest -q -n auto --dist worksteal $(ARGS)

test-quick:
	$(MAKE) test ARGS='-m "not slow" $(ARGS)'

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict hornet_pipeline tasks worker
	$(BIN)/lint-imports --no-logo

bench: $(VENV)/.installed | system
	PYTHONPATH=tests $(BIN)/python -m benchmarks.race $(ARGS)

release: $(VENV)/.installed-dev
	@test -n "$(KEY)" || { echo "usage: make release KEY=gnupg-key-id"; exit 2; }
	PYTHON="$(abspath $(BIN))/python" sh .ci/release "$(KEY)"

test-vm: system-for-tests $(VENV)/.installed-dev
	@test -n "$(IMAGE)" || { echo "usage: make test-vm IMAGE=cloud-image.qcow2 [ACCEL=tcg]"; exit 2; }
	HORNET_TEST_IMAGE="$(IMAGE)" HORNET_TEST_ACCEL="$(or $(ACCEL),auto)" $(BIN)/pytest -q tests/vm

system:
	@PYTHON="$(PYTHON)" sh .ci/system-packages $(SYSTEM)

system-for-venv:
	@PYTHON="$(PYTHON)" sh .ci/system-packages ensurepip:python3-venv

# In turn, as only one apt can run at a time.
system-for-tests: system-for-venv
	@PYTHON="$(PYTHON)" sh .ci/system-packages $(SYSTEM_FOR_TESTS)

$(VENV)/.installed: pyproject.toml | system
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | system-for-venv
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python .ci/install.py --quiet --editable '.[dev]'
	touch $@ $(VENV)/.installed

# Compiles what the tests import once, and not in each of pytest's processes. The run itself reports any error.
$(VENV)/.compiled: $(VENV)/.installed-dev
	-$(BIN)/pytest --collect-only -qq >/dev/null
	touch $@

%/node_modules/.installed: %/package.json %/package-lock.json | system-for-tests
	cd $* && npm ci --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel=error
	touch $@
