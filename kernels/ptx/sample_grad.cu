// The backward kernels of GridSample, Warp and Patches.
#include "sample_grad.cuh"

SAMPLERS(BACKWARD, f32)
SAMPLERS(BACKWARD, f64)
