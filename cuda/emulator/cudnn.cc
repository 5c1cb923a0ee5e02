// A stand-in for cuDNN. Gorgonia's LispMachine opens a handle, and nothing uses it.
#include <cudnn.h>

static int the_handle;

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  *handle = reinterpret_cast<cudnnHandle_t>(&the_handle);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t) { return CUDNN_STATUS_SUCCESS; }
