/* Lustre's own library is loaded if the machine has it. MPI-IO's hints would count only in an MPI
 * that was built for Lustre, and could not tell what layout the folder asks for. */
#include "io/striping.h"

#include "base/sizes.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const int64_t BYTES_PER_TARGET = 128 << 20;
static const int64_t MOST_TARGETS = 64;

/* As in lustreapi.h, from Lustre 2.11 on. */
typedef struct llapi_layout Layout;

typedef struct {
    Layout *(*layout_of)(const char *path, uint32_t flags);
    bool (*is_composite)(Layout *layout);
    int (*stripe_count)(const Layout *layout, uint64_t *count);
    void (*free_layout)(Layout *layout);
    int (*open)(const char *path, int flags, int mode, unsigned long long stripe_bytes,
                int first_target, int stripes, int pattern);
} Lustre;

#define FIND(library, function, name) (*(void **)&(function) = dlsym(library, name))

static bool find_functions(void *library, Lustre *lustre)
{
    return FIND(library, lustre->layout_of, "llapi_layout_get_by_path") &&
           FIND(library, lustre->is_composite, "llapi_layout_is_composite") &&
           FIND(library, lustre->stripe_count, "llapi_layout_stripe_count_get") &&
           FIND(library, lustre->free_layout, "llapi_layout_free") &&
           FIND(library, lustre->open, "llapi_file_open");
}

/* A file on another file system has no layout. A composite one widens as the file grows. */
static bool is_on_one_target(const Lustre *lustre, const char *path)
{
    Layout *layout = lustre->layout_of(path, 0);
    if (!layout) {
        return false;
    }
    uint64_t stripes = 0;
    bool is_plain = !lustre->is_composite(layout) && lustre->stripe_count(layout, &stripes) == 0;
    lustre->free_layout(layout);
    return is_plain && stripes == 1;
}

/* Whether the file's contents are gone. If Lustre refuses the layout, so is the file. */
static bool replace_by_striped(const char *path, int stripes)
{
    void *library = dlopen("liblustreapi.so.1", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!library) {
        return false;
    }
    Lustre lustre;
    bool is_gone =
        find_functions(library, &lustre) && is_on_one_target(&lustre, path) && unlink(path) == 0;
    int descriptor =
        is_gone ? lustre.open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666, 0, -1, stripes, 0) : -1;
    if (descriptor >= 0) {
        close(descriptor);
    }
    dlclose(library);
    return is_gone;
}

Status striping_lay_out(const char *path, int writers, LayOut *lay_out, const void *context)
{
    TRY(lay_out(path, context));
    struct stat info;
    int64_t wanted = stat(path, &info) == 0 ? size_divide_up(info.st_size, BYTES_PER_TARGET) : 1;
    int stripes = (int)size_min(wanted, size_min(writers, MOST_TARGETS));
    return stripes > 1 && replace_by_striped(path, stripes) ? lay_out(path, context) : OK;
}
