# The targets that need the CUDA toolkit. The Makefile in the root includes them.
TOOLKIT := cuda/with-toolkit.sh
EMULATOR := $(CURDIR)/out/emulator
# The packages that are tested with the tag, and those that are tested without cgo.
CUDA_PACKAGES := ./cuda ./internal/graph/gorgonia ./ops ./ops/nn ./grad ./models
GPU_PACKAGES = $(sort $(dir $(shell grep -rl --include='*_test.go' 'testkit/gputest"' . --exclude-dir=out)))
SHIPPED := sed -n 's/.*\.entry \(\w*\).*/\1/p' kernels/ptx/*.ptx

# DRIVER=emulator runs test-gpu and bench-gpu without a GPU.
ON_GPU := env SPATIAL_REQUIRE_GPU=1
ON_EMULATOR := $(ON_GPU) LD_LIBRARY_PATH=$(EMULATOR)
ON_DRIVER := $(if $(filter emulator,$(DRIVER)),$(ON_EMULATOR),$(ON_GPU))

.PHONY: emulator test-cuda test-cuda13 test-gpu bench-gpu test-gpu-targets gpu-kit test-gpu-kit ptx ptx-check ptx-report test-ptx-report lint-cuda

emulator: ## build the emulated CUDA driver into out/emulator
	$(TOOLKIT) $(MAKE) -s -j2 -C cuda/emulator OUT=$(EMULATOR)

test-cuda: export SPATIAL_EMULATOR_LOG := $(EMULATOR)/launched
test-cuda: emulator ## test both GPU paths on the emulated driver, and that every kernel ran; needs no GPU
	: >$(SPATIAL_EMULATOR_LOG)
	$(ON_EMULATOR) CGO_ENABLED=0 go test -count=1 -tags emulator $(TESTFLAGS) $(GPU_PACKAGES) ./internal/testkit/emulator
	$(ON_EMULATOR) CGO_ENABLED=0 go test -C tools -count=1 -tags emulator $(TESTFLAGS) ./bench
	$(TOOLKIT) $(ON_EMULATOR) go test -count=1 -tags cuda,emulator $(TESTFLAGS) $(CUDA_PACKAGES) ./internal/testkit/emulator
	$(TOOLKIT) $(ON_EMULATOR) SPATIAL_REQUIRE_GPU=1 go test -count=1 -run Host ./examples/internal/yolo
	$(if $(findstring -run,$(TESTFLAGS)),,! $(SHIPPED) | grep -vxFf $(SPATIAL_EMULATOR_LOG) | sed 's/^/no test launches /' | grep .)

test-cuda13: ## build with CUDA 13 and cuDNN 9, and test the graph path briefly on the emulated driver
	$(TOOLKIT) -newest $(MAKE) -s -j2 -C cuda/emulator OUT=$(EMULATOR)13
	$(TOOLKIT) -newest $(ON_EMULATOR)13 go test -count=1 -tags cuda,emulator -run 'Example|TapeMachine' ./ops

test-gpu: $(DRIVER) ## test both paths on a GPU
	$(ON_DRIVER) CGO_ENABLED=0 go test -count=1 $(TESTFLAGS) $(GPU_PACKAGES)
	$(TOOLKIT) $(ON_DRIVER) go test -count=1 -tags cuda $(TESTFLAGS) $(CUDA_PACKAGES)

bench-gpu: $(DRIVER) ## time the GPU, beside python3's PyTorch if it has one; ARGS=-h lists the options
	CGO_ENABLED=0 $(call bench)
	$(ON_DRIVER) out/bin/bench -device gpu $(ARGS)

test-gpu-targets: ## try those two targets briefly, on the emulated driver
	$(MAKE) test-gpu DRIVER=emulator TESTFLAGS="-run 'Example|Known|CPUs'"
	$(MAKE) bench-gpu DRIVER=emulator ARGS="-short -rounds 1 -run warp"

gpu-kit: ## write out/gpu-kit.tar.xz, which tests and times a GPU machine that has no Go
	cuda/kit/build.sh out/gpu-kit.tar.xz $(GPU_PACKAGES)

# test-cuda has run the same tests, so a few will do. With KIT_TESTS= all run, and must launch every kernel.
KIT_TESTS ?= Known|ONNXRuntime
test-gpu-kit: gpu-kit emulator ## run that kit briefly, on the emulated driver
	cuda/kit/try.sh out/gpu-kit.tar.xz $(EMULATOR) '$(KIT_TESTS)'

ptx: ## build kernels/ptx/*.ptx from the .cu sources
	$(TOOLKIT) -exact kernels/ptx/build.sh

ptx-check: ## check that the PTX is current, and assembles without spills
	$(TOOLKIT) -exact kernels/ptx/build.sh check

ptx-report: emulator ## count the main kernels' registers, instructions and blocks; ARGS="-run warp" picks rows
	$(TOOLKIT) -exact $(ON_EMULATOR) CGO_ENABLED=0 go run -C tools -tags emulator ./ptxreport $(ARGS)

test-ptx-report: ptx-report ## check that those counts are within their limits
	CGO_ENABLED=0 go test -C tools -count=1 -tags emulator ./ptxreport

lint-cuda: linters ## run go vet and golangci-lint on the code under the cuda tag
	$(TOOLKIT) go vet -tags cuda,emulator ./...
	$(TOOLKIT) $(LINT)/golangci-lint run --build-tags cuda,emulator $(CUDA_PACKAGES) $(GPU_PACKAGES) \
		./internal/device ./internal/testkit/cudatest ./internal/testkit/emulator
	cd tools && $(LINT)/golangci-lint run --build-tags emulator ./bench ./ptxreport
