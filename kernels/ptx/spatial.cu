// All our kernels, as one module.
#include "arrays.cu"
#include "convolve.cu"
#include "grid.cu"
#include "models.cu"
#include "nms.cu"
#include "sample.cu"
#include "sample_grad.cu"
