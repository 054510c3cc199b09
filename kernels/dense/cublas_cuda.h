/* The functions of cuBLAS that slabwise calls. */
#pragma once

#include "kernels/common/library_cuda.h"

#include <cublasLt.h>
#include <cublas_v2.h>

#define CUBLAS_FUNCTIONS(EACH)                                                                     \
    EACH(cublasCreate_v2)                                                                          \
    EACH(cublasDestroy_v2)                                                                         \
    EACH(cublasSetStream_v2)                                                                       \
    EACH(cublasDaxpy_v2)                                                                           \
    EACH(cublasDdgmm)                                                                              \
    EACH(cublasDdot_v2)                                                                            \
    EACH(cublasDscal_v2)                                                                           \
    EACH(cublasGemmEx)                                                                             \
    EACH(cublasLtCreate)                                                                           \
    EACH(cublasLtDestroy)                                                                          \
    EACH(cublasLtGetVersion)                                                                       \
    EACH(cublasLtGetStatusString)                                                                  \
    EACH(cublasLtMatmul)                                                                           \
    EACH(cublasLtMatmulAlgoGetHeuristic)                                                           \
    EACH(cublasLtMatmulDescInit_internal)                                                          \
    EACH(cublasLtMatmulDescSetAttribute)                                                           \
    EACH(cublasLtMatmulPreferenceInit_internal)                                                    \
    EACH(cublasLtMatmulPreferenceSetAttribute)                                                     \
    EACH(cublasLtMatrixLayoutInit_internal)

typedef struct {
    CUBLAS_FUNCTIONS(LIBRARY_MEMBER)
} Cublas;

Status cublas_load(Cublas *functions);

Status cublas_status(const Cublas *library, cublasStatus_t status, const char *call);

#define TRY_CUBLAS(library, function, ...)                                                         \
    TRY(cublas_status(library, (library)->function(__VA_ARGS__), #function))
