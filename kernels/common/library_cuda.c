#include "kernels/common/library_cuda.h"

#include <dlfcn.h>
#include <stdio.h>

/* The loader's own search comes first, then the toolkit that the program was built with. */
Status library_open(const char *title, const char *stem, int version, Library *library)
{
    char name[64];
    char path[sizeof SLABWISE_CUDA_LIBRARIES + sizeof name];
    snprintf(name, sizeof name, "%s.so.%d", stem, version);
    snprintf(path, sizeof path, "%s/%s", SLABWISE_CUDA_LIBRARIES, name);
    void *handle = dlopen(name, RTLD_NOW);
    *library = (Library){title, handle ? handle : dlopen(path, RTLD_NOW)};
    return library->handle
               ? OK
               : failure("cannot load %s: %s; put %s on LD_LIBRARY_PATH", title, dlerror(), name);
}

Status library_find(Library library, const char *name, void *function)
{
    *(void **)function = dlsym(library.handle, name);
    return *(void **)function ? OK : failure("cannot load %s: %s", library.title, dlerror());
}
