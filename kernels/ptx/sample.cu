// The forward kernels of GridSample, Warp and Patches.
#include "sample.cuh"

FORWARD(grid_sample, cubic2_f32, ByGrid, f32, 2, 4)
FORWARD(grid_sample, cubic3_f32, ByGrid, f32, 3, 4)
FORWARD(warp, cubic2_f32, ByMap, f32, 2, 4)
FORWARD(warp, cubic3_f32, ByMap, f32, 3, 4)
SAMPLERS(FORWARD, mix)
