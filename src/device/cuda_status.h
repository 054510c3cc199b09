/* For code that calls CUDA itself. A stream's handle is its cudaStream_t. */
#pragma once

#include "base/status.h"

#include <cuda_runtime_api.h>

static inline Status cuda_status(cudaError_t error, const char *call)
{
    return error == cudaSuccess ? OK : failure("CUDA: %s, in %s", cudaGetErrorString(error), call);
}

#define TRY_CUDA(call) TRY(cuda_status(call, #call))
