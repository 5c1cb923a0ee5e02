// The forward kernels of GridSample, Warp and Patches.
#include "sample.cuh"

SAMPLERS(FORWARD, f32)
SAMPLERS(FORWARD, mix)
SAMPLERS(FORWARD, f64)
