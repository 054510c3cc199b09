#include "kernels/cuda/cublas_library.h"

#include "base/path.h"

#include <dlfcn.h>

/* The loader's own search comes first, then the toolkit that the program was built with. */
static Status open_library(const char *stem, void **handle)
{
    Path path;
    TRY(path_format(path, "%s/%s.so.%d", SLABWISE_CUDA_LIBRARIES, stem, CUBLAS_VER_MAJOR));
    *handle = dlopen(path_name(path), RTLD_NOW);
    *handle = *handle ? *handle : dlopen(path, RTLD_NOW);
    return *handle ? OK
                   : failure("cannot load cuBLAS: %s; put %s on LD_LIBRARY_PATH", dlerror(),
                             path_name(path));
}

static Status find(void *handle, const char *name, void *function)
{
    *(void **)function = dlsym(handle, name);
    return *(void **)function ? OK : failure("cannot load cuBLAS: %s", dlerror());
}

Status cublas_load(Cublas *library)
{
    void *handle;
    TRY(open_library("libcublasLt", &handle));
    TRY(open_library("libcublas", &handle)); /* which depends on the first, and finds its names */
#define FIND(name) TRY(find(handle, #name, &library->name));
    CUBLAS_FUNCTIONS(FIND)
    return OK;
}

Status cublas_status(const Cublas *library, cublasStatus_t status, const char *call)
{
    return status == CUBLAS_STATUS_SUCCESS
               ? OK
               : failure("cuBLAS: %s, in %s", library->cublasLtGetStatusString(status), call);
}
