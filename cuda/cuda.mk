# The targets that need the CUDA toolkit. The Makefile in the root includes them.
TOOLKIT := cuda/with-toolkit.sh
EMULATOR := $(CURDIR)/out/emulator
CUDA_PACKAGES := ./cuda/... ./internal/op/... ./internal/conv/... ./ops/... ./grad/... ./models/...

# DRIVER=emulator runs test-gpu and bench-gpu without a GPU.
ON_EMULATOR := env LD_LIBRARY_PATH=$(EMULATOR)
ON_DRIVER := $(if $(filter emulator,$(DRIVER)),$(ON_EMULATOR))

.PHONY: emulator test-cuda test-gpu bench-gpu ptx ptx-check

emulator: ## build the emulated CUDA driver into out/emulator
	$(TOOLKIT) $(MAKE) -s -j2 -C cuda/emulator OUT=$(EMULATOR)

test-cuda: emulator ## test the CUDA path on the emulated driver; needs no GPU
	$(TOOLKIT) $(ON_EMULATOR) go test -count=1 -tags cuda,emulator $(TESTFLAGS) $(CUDA_PACKAGES)

test-gpu: $(DRIVER) ## test the CUDA path on a GPU
	$(TOOLKIT) $(ON_DRIVER) go test -count=1 -tags cuda $(TESTFLAGS) $(CUDA_PACKAGES)

bench-gpu: $(DRIVER) ## time the CUDA kernels on a GPU
	$(TOOLKIT) $(ON_DRIVER) go test -tags cuda -run '^$$' -bench . $(TESTFLAGS) ./cuda

ptx: ## build kernels/ptx/*.ptx from the .cu sources
	$(TOOLKIT) -exact kernels/ptx/build.sh

ptx-check: ## check that the PTX is current, and assembles without spills
	$(TOOLKIT) -exact kernels/ptx/build.sh check
