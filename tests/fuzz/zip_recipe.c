#include "fuzz/zip_recipe.h"

#include <string.h>
#include <zip.h>

static void add_member(zip_t *archive, char *heading, const char *data, size_t bytes)
{
    bool is_stored = strcmp(strsep(&heading, " "), "--stored") == 0;
    zip_source_t *source = zip_source_buffer(archive, data, bytes, 0);
    zip_int64_t index = heading ? zip_file_add(archive, heading, source, 0) : -1;
    if (index < 0) {
        zip_source_free(source);
    } else {
        zip_set_file_compression(archive, (zip_uint64_t)index,
                                 is_stored ? ZIP_CM_STORE : ZIP_CM_DEFLATE, 1);
    }
}

bool zip_recipe_write(const char *path, char *recipe, size_t bytes)
{
    zip_t *archive = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    char *last = recipe + bytes;
    for (char *data; recipe < last && (data = memchr(recipe, '\n', (size_t)(last - recipe)));) {
        *data++ = '\0';
        char *end = memmem(data, (size_t)(last - data), "\n--", 3);
        end = end ? end : last;
        add_member(archive, recipe, data, (size_t)(end - data));
        recipe = end + (end < last);
    }
    if (zip_get_num_entries(archive, 0) > 0 && zip_close(archive) == 0) {
        return true;
    }
    zip_discard(archive);
    return false;
}
