/* Asked for threads, Open MPI leaves out a UCX that was built without them, and 4.1 says nothing.
 * Messages then go over TCP, which costs far more than writing between steps. */
#include "driver/mpi_threads.h"

#include "io/path.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

/* As in ucp.h, from UCX 1.11 on. */
typedef struct {
    uint64_t field_mask;
    int max_thread_level;
} UcxAttributes;

enum { UCX_FIELD_MAX_THREAD_LEVEL = 1, UCX_THREAD_MODE_MULTI = 2 };

static const char QUERY[] = "ucp_lib_query";

static bool find_first(const char *pattern, Path found)
{
    glob_t matches;
    bool any = glob(pattern, GLOB_BRACE, NULL, &matches) == 0;
    snprintf(found, sizeof(Path), "%s", any ? matches.gl_pathv[0] : "");
    globfree(&matches);
    return any;
}

/* Unless it is told otherwise, Open MPI takes UCX where there is an RDMA adapter. */
static bool may_take_ucx(void)
{
    const char *list = getenv("OMPI_MCA_pml");
    if (list && strstr(list, "ucx")) {
        return *list != '^';
    }
    Path adapter;
    return (!list || !*list || *list == '^') && find_first("/sys/class/infiniband/*", adapter);
}

/* Open MPI either links UCX, or has a plugin beside its library that does. Loading UCX by its own
 * name could bring in another copy than that, which MPI would then be left with. */
static void *find_query(void)
{
    Dl_info mpi;
    if (!dladdr(dlsym(RTLD_DEFAULT, "ompi_mpi_init"), &mpi)) {
        return NULL;
    }
    void *linked = dlsym(RTLD_DEFAULT, QUERY);
    if (linked) {
        return linked;
    }
    Path pattern;
    Path plugin;
    Status status = path_beside(mpi.dli_fname, "openmpi{,/lib/openmpi*}/mca_pml_ucx.so", pattern);
    void *library = !status && find_first(pattern, plugin) ? dlopen(plugin, RTLD_LAZY) : NULL;
    status_free(status);
    return library ? dlsym(library, QUERY) : NULL;
}

static bool ucx_lacks_threads(void)
{
    int8_t (*query)(UcxAttributes * attributes);
    *(void **)&query = find_query();
    UcxAttributes attributes = {.field_mask = UCX_FIELD_MAX_THREAD_LEVEL};
    return query && query(&attributes) == 0 && attributes.max_thread_level < UCX_THREAD_MODE_MULTI;
}

bool mpi_threads_wanted(void)
{
    const char *writer = getenv("SLABWISE_WRITER");
    if (writer && (strcmp(writer, "inline") == 0 || strcmp(writer, "thread") == 0)) {
        return strcmp(writer, "thread") == 0;
    }
    return !may_take_ucx() || !ucx_lacks_threads();
}
