/* cuBLAS, loaded when a product first needs it. Its 600 MB would otherwise add a third of a second
 * to the start of every rank of every command. */
#pragma once

#include "base/status.h"

#include <cublasLt.h>
#include <cublas_v2.h>

#define CUBLAS_FUNCTIONS(EACH)                                                                     \
    EACH(cublasCreate_v2)                                                                          \
    EACH(cublasDestroy_v2)                                                                         \
    EACH(cublasSetStream_v2)                                                                       \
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
#define DECLARE(name) __typeof__ (&(name))(name);
    CUBLAS_FUNCTIONS(DECLARE)
#undef DECLARE
} Cublas;

/* The library stays until the process ends. */
Status cublas_load(Cublas *library);

Status cublas_status(const Cublas *library, cublasStatus_t status, const char *call);

#define TRY_CUBLAS(library, function, ...)                                                         \
    TRY(cublas_status(library, (library)->function(__VA_ARGS__), #function))
