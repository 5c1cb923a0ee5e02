# The targets that need the CUDA toolkit. The Makefile in the root includes them.
TOOLKIT := cuda/with-toolkit.sh
EMULATOR := $(CURDIR)/out/emulator
CUDA_PACKAGES := ./cuda/... ./internal/op/... ./ops/... ./grad/... ./models/...

# DRIVER=emulator runs test-gpu and bench-gpu without a GPU.
ON_EMULATOR := env LD_LIBRARY_PATH=$(EMULATOR)
ON_DRIVER := $(if $(filter emulator,$(DRIVER)),$(ON_EMULATOR))

.PHONY: emulator test-cuda test-cuda13 test-gpu bench-gpu test-gpu-targets ptx ptx-check lint-cuda

emulator: ## build the emulated CUDA driver into out/emulator
	$(TOOLKIT) $(MAKE) -s -j2 -C cuda/emulator OUT=$(EMULATOR)

test-cuda: emulator ## test the CUDA path on the emulated driver; needs no GPU
	$(TOOLKIT) $(ON_EMULATOR) go test -count=1 -tags cuda,emulator $(TESTFLAGS) $(CUDA_PACKAGES) ./internal/testkit/emulator

test-cuda13: ## build with CUDA 13 and cuDNN 9, and test the graph path briefly on the emulated driver
	$(TOOLKIT) -newest $(MAKE) -s -j2 -C cuda/emulator OUT=$(EMULATOR)13
	$(TOOLKIT) -newest $(ON_EMULATOR)13 go test -count=1 -tags cuda,emulator -run 'Example|TapeMachine' ./ops

test-gpu: $(DRIVER) ## test the CUDA path on a GPU
	$(TOOLKIT) $(ON_DRIVER) go test -count=1 -tags cuda $(TESTFLAGS) $(CUDA_PACKAGES)

bench-gpu: $(DRIVER) ## time the CUDA kernels on a GPU
	$(TOOLKIT) $(ON_DRIVER) go test -tags cuda -run '^$$' -bench . ./cuda $(TESTFLAGS)

test-gpu-targets: ## try those two targets briefly, on the emulated driver
	$(MAKE) test-gpu DRIVER=emulator TESTFLAGS="-run 'Example|Known|CPUs'"
	$(MAKE) bench-gpu DRIVER=emulator TESTFLAGS="-short -benchtime 1x"

ptx: ## build kernels/ptx/*.ptx from the .cu sources
	$(TOOLKIT) -exact kernels/ptx/build.sh

ptx-check: ## check that the PTX is current, and assembles without spills
	$(TOOLKIT) -exact kernels/ptx/build.sh check

lint-cuda: linters ## run go vet and golangci-lint on the code under the cuda tag
	$(TOOLKIT) go vet -tags cuda,emulator ./...
	$(TOOLKIT) $(LINT)/golangci-lint run --build-tags cuda,emulator $(CUDA_PACKAGES) \
		./internal/conv ./internal/device ./internal/testkit/cudatest ./internal/testkit/emulator
