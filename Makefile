# "make help" lists the targets. Tools that Go does not bring are installed from
# conda-forge on first use, outside the checkout.
CACHE  := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/spatial
CONDA  ?= $(shell command -v micromamba || command -v mamba || command -v conda)
PYTHON := "$(CACHE)/peers/bin/python"
OPENCV := "$(CACHE)/opencv5/bin/python"
LINT   := "$(CACHE)/lint/bin"
# The linter's cache names files by their full path, so each checkout needs its own.
export GOLANGCI_LINT_CACHE := $(CURDIR)/out/lint-cache
# Code that is only compiled, never run, needs no optimiser.
QUICKLY := -gcflags='all=-N -l -dwarf=false'
# tools is a module of its own. $(call bench,FLAGS) builds its benchmark, to be run from here.
bench = go build -C tools $(1) -o ../out/bin/ ./bench

.PHONY: test test-purego test-race test-arm64 test-32bit test-install cross lint generate check-generated
.PHONY: test-onnx-nodes test-onnx-models onnx-models exporters
.PHONY: check-manual check-manual-cuda check-examples bench-peers performance golden peers opencv linters help

test: ## run every test; needs only Go
	go test ./...
	go test -C tools ./...

test-purego: ## test the portable kernels, which CPUs without AVX2 get
	SPATIAL_NEED_ASSEMBLY= go test -short -tags purego ./kernels/... ./imageview ./internal/cpu/... ./internal/simd/... ./internal/testkit/golden

# The tests that are skipped are slow under the detector, and other tests are built to use many threads.
# Package ops has Gorgonia built once more, so CI leaves it out.
RACE_ALSO ?= ./ops
test-race: ## test under the race detector
	go test -short -race -skip 'RandomCalls|Outliers|PlainLoop|Twins|Units' ./kernels/... ./internal/cpu/... ./internal/parallel $(RACE_ALSO)

# Tests that only count the steps of a search learn nothing on another CPU.
ELSEWHERE := SPATIAL_NEED_ASSEMBLY= go test -short -skip '^TestTree'
ARITHMETIC := ./kernels/... ./imageview ./internal/cpu/... ./internal/simd/... ./internal/testkit/golden ./transform

# Package gpu is linked to the C library, through which it opens the driver. The long tests
# take only the NEON path, since test-purego covers the portable loops.
test-arm64: ## test the kernels for arm64; needs Debian's qemu-user and libc6-arm64-cross
	GOARCH=arm64 SPATIAL_NEED_ASSEMBLY=1 go test -short -skip '^TestTree|(Random|Threads|Sizes|Large|Strides)/portable' \
		-exec 'qemu-aarch64 -L /usr/aarch64-linux-gnu' $(ARITHMETIC)

# Emulating all the tests for arm takes minutes. ARM_TESTS=. does that.
ARM_TESTS ?= Example|Known|Cases|Refuse
test-32bit: ## test the kernels for 386, on a Linux PC, and briefly for arm; needs qemu-arm
	GOARCH=386 $(ELSEWHERE) $(ARITHMETIC)
	GOARCH=arm $(ELSEWHERE) -exec qemu-arm -run '$(ARM_TESTS)' ./kernels

test-install: ## install the last commit as a new user would, and run what was installed
	go test -tags install -count=1 -timeout 15m ./internal/testkit/install

cross: ## compile everything for Windows, macOS and 32-bit Linux, and the library for wasm
	GOOS=windows GOARCH=amd64 go build $(QUICKLY) ./...
	GOOS=windows GOARCH=amd64 go build -C tools -o /dev/null $(QUICKLY) ./...
	GOOS=darwin GOARCH=arm64 go build $(QUICKLY) ./...
	GOOS=linux GOARCH=386 go build $(QUICKLY) ./...
	GOOS=linux GOARCH=arm go build $(QUICKLY) ./...
	GOOS=js GOARCH=wasm go build $(QUICKLY) ./kernels/... ./ops ./grad ./models ./models/onnx ./transform ./imageview/... ./imagetensor

lint: linters ## run go vet, golangci-lint, ruff and mypy
	go vet ./...
	$(LINT)/golangci-lint run --build-tags install ./...
	for mod in $$(git ls-files '*/go.mod'); do (cd "$${mod%/*}" && $(LINT)/golangci-lint run ./...) || exit; done
	$(LINT)/ruff check .
	$(LINT)/ruff format --check .
	for script in $$(git ls-files '*.py'); do $(LINT)/mypy "$$script" || exit; done

generate: ## write the generated code again
	go generate ./...

check-generated: ## fail if that changes anything
	@state() { git status --porcelain; git diff; }; before=$$(state); go generate ./... && \
	test "$$(state)" = "$$before" || { git status --short; echo "The generated code is not current." >&2; exit 1; }

check-manual: ## run the programs of the last release's manual against this code; needs a full clone
	internal/testkit/promises/manual.sh

check-manual-cuda: ## compile those for the cuda tag
	$(TOOLKIT) internal/testkit/promises/manual.sh cuda

check-examples: ## build and vet a copy of examples/ in another module
	internal/testkit/install/copy-examples.sh

bench-peers: peers opencv onnx-models ## time us beside PyTorch, OpenCV, torchvision and ONNX Runtime; ARGS=-h lists the options
	$(call bench) && out/bin/bench -python $(PYTHON) -opencv $(OPENCV) -models "$(ONNX_MODELS)" $(ARGS)
	$(call bench,-tags purego) && out/bin/bench -python $(PYTHON) -opencv $(OPENCV) $(ARGS)

performance: ## measure us beside the peers again, and rewrite those tables and the chart in docs/performance.md
	$(MAKE) bench-peers ARGS="-page docs/performance.md $(ARGS)"

test-onnx-nodes: peers ## run ONNX's own node tests for our operators
	SPATIAL_ONNX_NODES="$(CACHE)/peers/lib/python3.12/site-packages/onnx/backend/test/data/node" go test -count=1 -v -run Conformance ./models/onnx

# Each export is made once. MODELS may name some of those in export.py, or files of your own.
ONNX_MODELS ?= $(CACHE)/models
onnx-models: exporters
	$(PYTHON) models/onnx/testdata/export.py "$(ONNX_MODELS)" $(MODELS)

test-onnx-models: onnx-models ## export whole models, compare them with ONNX Runtime, and measure a busy session's memory
	CGO_ENABLED=0 SPATIAL_ONNX_MODELS="$(ONNX_MODELS)" go test -count=1 -v -run WholeModels -bench Serving -benchtime 4x ./models/onnx

golden: peers ## record the peers' answers again, for the tests
	$(PYTHON) internal/testkit/golden/record.py internal/testkit/golden/testdata
	$(PYTHON) internal/testkit/golden/record_layers.py internal/testkit/golden/testdata
	$(PYTHON) internal/testkit/golden/record_deform.py internal/testkit/golden/testdata
	$(PYTHON) internal/testkit/golden/record_nms.py internal/testkit/golden/testdata
	$(PYTHON) internal/testkit/golden/record_norms.py internal/testkit/golden/testdata
	$(PYTHON) internal/testkit/golden/record_regions.py internal/testkit/golden/testdata
	$(PYTHON) internal/testkit/golden/record_iou.py internal/testkit/golden/testdata
	$(PYTHON) internal/testkit/golden/record_fields.py internal/testkit/golden/testdata
	$(PYTHON) internal/testkit/golden/record_second.py internal/testkit/golden/testdata
	$(PYTHON) internal/graph/gorgonia/testdata/record.py internal/graph/gorgonia/testdata
	$(PYTHON) models/testdata/record.py models/testdata
	$(PYTHON) models/onnx/testdata/record.py .

peers:
	$(call install,peers,python=3.12 pytorch-cpu 'torchvision=*=cpu*' 'onnxruntime=*=*cpu*' 'py-opencv=4.*=headless*' onnx safetensors ml_dtypes)

# ultralytics would bring another PyTorch and OpenCV, so it gets only what an export needs.
exporters: peers
	@test -e "$(CACHE)/peers/.exporters" || { \
		add() { "$(CONDA)" install -y -q -p "$(CACHE)/peers" --override-channels -c conda-forge "$$@"; } && \
		add --freeze-installed onnxscript pyyaml psutil requests scipy && add --no-deps ultralytics=8.4 && \
		touch "$(CACHE)/peers/.exporters"; }

# OpenCV 5 cannot read Darknet's networks, so the other peers keep version 4.
opencv:
	$(call install,opencv5,python=3.12 py-opencv=5)

linters:
	$(call install,lint,golangci-lint=2.12 ruff=0.16 mypy=2.3)

help:
	@awk -F ':.*## ' 'NF == 2 && !/awk/ { printf "%-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

# $(call install,NAME,PACKAGES) makes an environment, unless a complete one is there.
define install
@test -e "$(CACHE)/$(1)/.complete" || { \
	test -n "$(CONDA)" || { echo "This needs micromamba, mamba or conda on PATH." >&2; exit 1; }; \
	echo "Installing into $(CACHE)/$(1)" && rm -rf "$(CACHE)/$(1)" && \
	"$(CONDA)" create -y -q -p "$(CACHE)/$(1)" --override-channels -c conda-forge $(2) && \
	touch "$(CACHE)/$(1)/.complete"; }
endef

include cuda/cuda.mk
