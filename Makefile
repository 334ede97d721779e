PYTHON ?= python$(shell cat .python-version)
# Where torch comes from. `TORCH_INDEX=` takes PyPI's, which on Linux has CUDA.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
# The benchmark sets and training chains, which are not in the repository.
DATA ?= ../shared/data
WORK ?= build
BUILDER ?= docker
IMAGE_PREFIX ?= localhost
SERVICES ?= gateway alignment coevolution decoys featurization classification refinement
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)

BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check -c constraints.txt
PROTOC = PATH="$(CURDIR)/$(BIN):$$PATH" python -m grpc_tools.protoc -Iprotos \
	--python_out=$(1) --grpc_python_out=$(1) \
	--mypy_out=quiet:$(1) --mypy_grpc_out=quiet:$(1) protos/contactfold/v1/*.proto

.PHONY: demo test install lint protos check-protos benchmark train lock images cluster-test

demo: install
	$(BIN)/contactfold predict examples/ubiquitin.fasta -o results

test: install
	$(BIN)/pytest

install: .venv/installed

.venv/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear .venv

.venv/installed: .venv/pyvenv.cfg pyproject.toml constraints.txt
ifneq ($(TORCH_INDEX),)
	$(INSTALL) --no-deps --retries 1 --timeout 10 --index-url $(TORCH_INDEX) torch \
		|| echo "$(TORCH_INDEX) cannot be reached: torch will come from PyPI."
endif
	$(INSTALL) -e '.[dev]'
	touch $@

lint: install
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

protos: install
	$(call PROTOC,services)

check-protos: install
	buf lint protos
	rm -rf $(WORK)/protos && mkdir -p $(WORK)/protos
	$(call PROTOC,$(WORK)/protos)
	diff -r -x __init__.py -x __pycache__ $(WORK)/protos/contactfold/v1 services/contactfold/v1

benchmark: install
	$(BIN)/python -m benchmarks --data $(DATA) --work $(WORK)/benchmarks $(FIGURES)

train: install
	$(BIN)/python -m training $(DATA)/training $(WORK)/training $(PARTS)

# For example, `make images IMAGE_PREFIX=registry.example/lab SERVICES=classification-cuda`.
images:
	for service in $(SERVICES); do \
		$(BUILDER) build -f docker/Dockerfile --build-arg SERVICE=$$service $(BUILD_OPTIONS) \
			-t $(IMAGE_PREFIX)/contactfold-$$service:$(VERSION) . || exit; \
	done

cluster-test: install
	tests/cluster/run.sh $(WORK)/cluster

lock:
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt
