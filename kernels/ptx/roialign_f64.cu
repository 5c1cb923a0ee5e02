#include "roialign.cuh"

ROI_ALIGNS(double, f64)
