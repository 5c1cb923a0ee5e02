// Lets gorgonia.org/cu/dnn v0.9.6 build with cuDNN 9. Put this folder first among the includes.
//
// cuDNN 9 dropped algorithm descriptors and the old interface to RNNs. Gorgonia calls neither,
// so here they only have to exist, and say that they are not supported.
#pragma once

#include_next <cudnn.h>

#if CUDNN_MAJOR >= 9
typedef struct cudnnAlgorithmStruct* cudnnAlgorithmDescriptor_t;
typedef struct cudnnAlgorithmPerformanceStruct* cudnnAlgorithmPerformance_t;
typedef struct cudnnPersistentRNNPlan* cudnnPersistentRNNPlan_t;
typedef struct {
  union {
    int convFwdAlgo, convBwdFilterAlgo, convBwdDataAlgo, RNNAlgo, CTCLossAlgo;
  } algo;
} cudnnAlgorithm_t;

#define DROPPED(name, ...) \
  static inline cudnnStatus_t name(__VA_ARGS__) { return CUDNN_STATUS_NOT_SUPPORTED; }
#define LAYER_PARAMETERS                                                                                     \
  cudnnHandle_t handle, cudnnRNNDescriptor_t rnn, int layer, cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w, \
      const void *weights, int id, cudnnFilterDescriptor_t part, void **address

DROPPED(cudnnCreateAlgorithmDescriptor, cudnnAlgorithmDescriptor_t* d)
DROPPED(cudnnSetAlgorithmDescriptor, cudnnAlgorithmDescriptor_t d, cudnnAlgorithm_t algorithm)
DROPPED(cudnnDestroyAlgorithmDescriptor, cudnnAlgorithmDescriptor_t d)
DROPPED(cudnnCreateAlgorithmPerformance, cudnnAlgorithmPerformance_t* p, int count)
DROPPED(cudnnSetAlgorithmPerformance, cudnnAlgorithmPerformance_t p, cudnnAlgorithmDescriptor_t d, cudnnStatus_t status,
        float time, size_t memory)
DROPPED(cudnnDestroyAlgorithmPerformance, cudnnAlgorithmPerformance_t* p, int count)
DROPPED(cudnnCreatePersistentRNNPlan, cudnnRNNDescriptor_t rnn, int batch, cudnnDataType_t type,
        cudnnPersistentRNNPlan_t* plan)
DROPPED(cudnnSetPersistentRNNPlan, cudnnRNNDescriptor_t rnn, cudnnPersistentRNNPlan_t plan)
DROPPED(cudnnDestroyPersistentRNNPlan, cudnnPersistentRNNPlan_t plan)
DROPPED(cudnnSetRNNMatrixMathType, cudnnRNNDescriptor_t rnn, cudnnMathType_t type)
DROPPED(cudnnGetRNNLinLayerBiasParams, LAYER_PARAMETERS)
DROPPED(cudnnGetRNNLinLayerMatrixParams, LAYER_PARAMETERS)

#undef DROPPED
#undef LAYER_PARAMETERS
#endif
