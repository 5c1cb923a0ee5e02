# Builds the stand-ins for libcuda, cuBLAS and cuDNN into OUT. `make emulator`, in
# the root, runs this with the toolkit's headers in CUDA_INCLUDES.
OUT ?= ../../out/emulator

FLAGS := -std=c++20 -O1 -fPIC -fno-semantic-interposition -Wall -Werror
PARTS := $(patsubst %.cc,$(OUT)/%.o,$(filter-out cublas.cc cudnn.cc,$(wildcard *.cc)))

# Loops over a warp's lanes become the host's vector instructions. Integers wrap, and reals round as written.
$(patsubst %,$(OUT)/%.o,arithmetic access exchanges races threads memory): FLAGS += -O3 -march=native \
	-mprefer-vector-width=512 -fwrapv -ffp-contract=off -fno-math-errno -fno-trapping-math

# The libraries have the versions of the toolkit's headers.
major = $(lastword $(shell echo $(2) | $(CXX) -E -P -x c++ $(CUDA_INCLUDES) -include $(1) - | tail -1))
CUBLAS := $(OUT)/libcublas.so.$(call major,cublas_v2.h,CUBLAS_VER_MAJOR)
CUDNN := $(OUT)/libcudnn.so.$(call major,cudnn_version.h,CUDNN_MAJOR)

all: $(OUT)/libcuda.so.1 $(CUBLAS) $(CUDNN)

$(OUT)/%.o: %.cc $(wildcard *.h) Makefile | $(OUT)
	$(CXX) $(FLAGS) $(CUDA_INCLUDES) -c $< -o $@

$(OUT)/libcuda.so.1: $(PARTS)
	$(CXX) -shared -Wl,-soname,$(@F),-Bsymbolic-functions $^ -o $@

# Programs are linked against the real libraries, whose symbols have their names as versions.
$(CUBLAS): cublas.cc $(OUT)/libcuda.so.1
$(CUDNN): cudnn.cc | $(OUT)
$(CUBLAS) $(CUDNN):
	$(CXX) $(FLAGS) $(CUDA_INCLUDES) -shared -Wl,-soname,$(@F),--default-symver $^ -o $@

$(OUT):
	mkdir -p $@
