#include "base/matrix_name.h"

#include <string.h>

bool matrix_name_is_recipe(const char *name)
{
    return strncmp(name, RANDOM_PREFIX, strlen(RANDOM_PREFIX)) == 0;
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
