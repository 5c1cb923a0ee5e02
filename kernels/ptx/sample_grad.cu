// The backward kernels of GridSample, Warp and Patches.
#include "sample_grad.cuh"

SAMPLERS(BACKWARD, f32)
