#include "kernels/dense/cublas_cuda.h"

/* The second library depends on the first, and finds its names. */
Status cublas_load(Cublas *functions)
{
    Library library;
    TRY(library_open("cuBLAS", "libcublasLt", CUBLAS_VER_MAJOR, &library));
    TRY(library_open("cuBLAS", "libcublas", CUBLAS_VER_MAJOR, &library));
    CUBLAS_FUNCTIONS(LIBRARY_FIND)
    return OK;
}

Status cublas_status(const Cublas *library, cublasStatus_t status, const char *call)
{
    return status == CUBLAS_STATUS_SUCCESS
               ? OK
               : failure("cuBLAS: %s, in %s", library->cublasLtGetStatusString(status), call);
}
