# Builds the stand-ins for libcuda, cuBLAS and cuDNN into OUT. `make emulator`, in
# the root, runs this with the toolkit's headers in CUDA_INCLUDES.
OUT ?= ../../out/emulator
KERNELS ?= ../../kernels/ptx

FLAGS := -std=c++17 -O2 -fPIC -Wall -Werror
# The sanitiser only inserts calls, to access.cc. The processor's own multiply-add
# is allowed wherever nvcc would allow the GPU's.
KERNEL_FLAGS := -fsanitize=thread --param tsan-instrument-func-entry-exit=0 -fvisibility=hidden \
	-march=native -ffp-contract=fast -fno-math-errno -fno-strict-aliasing -fno-plt -Wno-unknown-pragmas

# The matrix product's sums stay in registers, unchecked, only if its loop is unrolled as nvcc would.
$(OUT)/kernels-product.so: UNROLL = s/^\#pragma unroll$$/\#pragma GCC unroll 16/

# Each source is a library of its own, so that a test can put a broken one in front.
SOURCES := $(wildcard $(KERNELS)/*.cu) selftest.cu
LIBRARIES := $(patsubst %.cu,$(OUT)/kernels-%.so,$(notdir $(SOURCES)))
PARTS := $(filter-out cublas.cc cudnn.cc,$(wildcard *.cc))

vpath %.cu $(KERNELS)

# The libraries have the versions of the toolkit's headers.
major = $(lastword $(shell echo $(2) | $(CXX) -E -P -x c++ $(CUDA_INCLUDES) -include $(1) - | tail -1))
CUBLAS := $(OUT)/libcublas.so.$(call major,cublas_v2.h,CUBLAS_VER_MAJOR)
CUDNN := $(OUT)/libcudnn.so.$(call major,cudnn_version.h,CUDNN_MAJOR)

all: $(OUT)/libcuda.so.1 $(CUBLAS) $(CUDNN)

$(OUT)/kernels-%.so: %.cu $(wildcard $(KERNELS)/*.cuh) device.h hooks.h Makefile | $(OUT)
	$(CXX) $(FLAGS) $(KERNEL_FLAGS) -include device.h -x c++ -E $< -o $@.ii
	sed -i '$(UNROLL)' $@.ii
	$(CXX) $(FLAGS) $(KERNEL_FLAGS) -c $@.ii -o $@.o
	$(CXX) -shared -Wl,-soname,$(@F) $@.o -o $@

$(OUT)/libcuda.so.1: $(PARTS) $(wildcard *.h) Makefile $(LIBRARIES)
	$(CXX) $(FLAGS) -flto -flto-partition=one -fno-semantic-interposition $(CUDA_INCLUDES) -shared -Wl,-soname,$(@F) $(PARTS) -Wl,--no-as-needed $(LIBRARIES) -o $@

# Programs are linked against the real libraries, whose symbols have their names as versions.
$(CUBLAS): cublas.cc $(OUT)/libcuda.so.1
$(CUDNN): cudnn.cc | $(OUT)
$(CUBLAS) $(CUDNN):
	$(CXX) $(FLAGS) $(CUDA_INCLUDES) -shared -Wl,-soname,$(@F),--default-symver $^ -o $@

$(OUT):
	mkdir -p $@
