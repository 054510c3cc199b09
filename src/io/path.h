/* Names of files, and the few things that every reader and writer does with them. */
#pragma once

#include "base/status.h"

#include <stdint.h>
#include <stdio.h>

typedef char Path[4096];

/* Fails if the result is too long. */
PRINTF_LIKE(2) Status path_format(Path path, const char *format, ...);

/* `name` as seen from the folder that holds `file`. */
Status path_beside(const char *file, const char *name, Path path);

/* `name` from the root, whether or not it exists. */
Status path_absolute(const char *name, Path path);

/* The same without links, `.` and `..`, as far as it exists, and without a last slash. */
Status path_resolve(const char *name, Path path);

/* What follows the last slash. */
const char *path_name(const char *path);

/* In any letter case. */
bool path_has_extension(const char *path, const char *extension);

bool path_exists(const char *path);
bool path_is_readable_file(const char *path);
bool path_same_file(const char *a, const char *b);

/* On the disk that holds `path`; infinity if it does not say. */
double path_free_bytes(const char *path);

/* Whether it is a regular file that can be read, and opens with `text`. */
bool path_starts_with(const char *path, const char *text);

/* Creates the folder and any missing ones above it. */
Status path_make_folders(const char *path);

/* Opens a regular file of the user's. Close it with fclose(). */
Status path_open_input(const char *path, FILE **file, int64_t *bytes);

/* The size of such a file, which must be readable. */
Status path_input_bytes(const char *path, int64_t *bytes);

/* Reads up to `*bytes` of such a file, and says how many. An empty one is refused. */
Status path_read_head(const char *path, unsigned char *head, size_t *bytes);

Status path_open_output(const char *path, FILE **file);

/* Closes a file from path_open_output, and reports any write to it that failed. */
Status path_close_output(const char *path, FILE *file);

/* Waits until what was written to the file, or the names in the folder, are on the disk. The file's
 * pages then leave this node's cache, so that a read sees what the disk holds. */
Status path_sync(const char *path);

/* Has the disk start on what was written so far, which it would else do only at the sync. Any
 * failure shows there. */
void path_start_sync(int descriptor);

/* A failure that names the file, the action and errno. */
__attribute__((returns_nonnull)) Status path_failure(const char *path, const char *action);
