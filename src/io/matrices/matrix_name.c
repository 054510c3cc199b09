#include "io/matrices/matrix_name.h"

#include "base/quantity.h"

#include <string.h>

static bool has_prefix(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

bool matrix_name_is_recipe(const char *name)
{
    return has_prefix(name, RANDOM_PREFIX) || has_prefix(name, POISSON_PREFIX);
}

bool matrix_name_sizes(const char *name, const char *prefix, int count, int64_t most,
                       int64_t *sizes)
{
    if (!has_prefix(name, prefix)) {
        return false;
    }
    const char *rest = name + strlen(prefix);
    for (int s = 0; s < count; s++) {
        Path size;
        size_t length = strcspn(rest, "xX");
        snprintf(size, sizeof size, "%.*s", (int)length, rest);
        bool is_last = !rest[length];
        if (is_last != (s + 1 == count) || !parse_count(size, &sizes[s]) || sizes[s] < 1 ||
            sizes[s] > most) {
            return false;
        }
        rest += length + 1;
    }
    return true;
}

void matrix_name_split(const char *name, Path file, const char **dataset)
{
    *dataset = "";
    snprintf(file, sizeof(Path), "%s", matrix_name_is_recipe(name) ? "" : name);
    if (path_is_readable_file(file)) {
        return;
    }
    for (char *colon = strchr(file, ':'); colon; colon = strchr(colon + 1, ':')) {
        *colon = '\0';
        if (path_has_extension(file, ".h5") || path_has_extension(file, ".hdf5") ||
            path_is_readable_file(file)) {
            *dataset = name + (colon - file) + 1;
            return;
        }
        *colon = ':';
    }
}
