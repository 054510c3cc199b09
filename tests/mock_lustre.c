/* Stands for liblustreapi, on any file system.
 *
 *     LUSTRE_LAYOUT  of every file: its number of stripes, "composite", or "foreign" for none
 *     LUSTRE_LOG     gets a line with the stripes of each file that is created. Without it, that
 * fails
 */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *llapi_layout_get_by_path(const char *path, uint32_t flags);
bool llapi_layout_is_composite(const char *layout);
int llapi_layout_stripe_count_get(const char *layout, uint64_t *count);
void llapi_layout_free(char *layout);
int llapi_file_open(const char *path, int flags, int mode, unsigned long long stripe_bytes,
                    int first_target, int stripes, int pattern);

char *llapi_layout_get_by_path(const char *path, uint32_t flags)
{
    (void)path, (void)flags;
    const char *layout = getenv("LUSTRE_LAYOUT");
    return layout && strcmp(layout, "foreign") != 0 ? strdup(layout) : NULL;
}

bool llapi_layout_is_composite(const char *layout)
{
    return strcmp(layout, "composite") == 0;
}

/* A composite layout's first component has one stripe. */
int llapi_layout_stripe_count_get(const char *layout, uint64_t *count)
{
    *count = llapi_layout_is_composite(layout) ? 1 : strtoul(layout, NULL, 10);
    return 0;
}

void llapi_layout_free(char *layout)
{
    free(layout);
}

/* A file that exists has its layout already. */
int llapi_file_open(const char *path, int flags, int mode, unsigned long long stripe_bytes,
                    int first_target, int stripes, int pattern)
{
    (void)stripe_bytes, (void)first_target, (void)pattern;
    const char *name = getenv("LUSTRE_LOG");
    int descriptor = name ? open(path, flags | O_EXCL, mode) : -EINVAL;
    FILE *log = descriptor >= 0 ? fopen(name, "a") : NULL;
    if (log) {
        fprintf(log, "%d\n", stripes);
        fclose(log);
    }
    return descriptor;
}
