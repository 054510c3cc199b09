#include "kernels/cuda/library.h"

#include "base/path.h"

#include <dlfcn.h>

/* The loader's own search comes first, then the toolkit that the program was built with. */
Status library_open(const char *title, const char *stem, int version, Library *library)
{
    Path path;
    TRY(path_format(path, "%s/%s.so.%d", SLABWISE_CUDA_LIBRARIES, stem, version));
    void *handle = dlopen(path_name(path), RTLD_NOW);
    *library = (Library){title, handle ? handle : dlopen(path, RTLD_NOW)};
    return library->handle ? OK
                           : failure("cannot load %s: %s; put %s on LD_LIBRARY_PATH", title,
                                     dlerror(), path_name(path));
}

Status library_find(Library library, const char *name, void *function)
{
    *(void **)function = dlsym(library.handle, name);
    return *(void **)function ? OK : failure("cannot load %s: %s", library.title, dlerror());
}
