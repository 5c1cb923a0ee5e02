#include "roialign.cuh"

ROI_ALIGNS(float, f32)
