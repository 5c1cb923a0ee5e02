// A stand-in for cuBLAS. Gorgonia's LispMachine opens and closes a handle, and nothing uses it.
//
// A handle is bound to the context that was current when it was made, and must be closed with
// that context current. Real cuBLAS leaves a breach of this rule undefined; this one fails.
#include <cublas_v2.h>
#include <unistd.h>

#include "driver.h"

using namespace emulator;

struct cublasContext {
  CUcontext context;
};

namespace {

void require_bound(cublasHandle_t handle) {
  require(handle, CUDA_ERROR_NOT_INITIALIZED, "cuBLAS was not opened");
  require(contexts.count(handle->context), CUDA_ERROR_INVALID_CONTEXT, "the cuBLAS handle has outlived its context");
  require(handle->context == &current(), CUDA_ERROR_INVALID_CONTEXT, "the cuBLAS handle is bound to another context");
}

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  // Real cuBLAS is slow to open, and Gorgonia's machine does not wait for it.
  usleep(1000 * setting("BLAS_MS", 0));
  CUresult result = guarded([&] { *handle = new cublasContext{enter_runtime()}; });
  return result ? CUBLAS_STATUS_NOT_INITIALIZED : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  CUresult result = guarded([&] {
    require_bound(handle);
    leave_runtime(handle->context);
    handle->context = nullptr;
  });
  return result ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}
