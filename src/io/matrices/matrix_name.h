/* How users name a matrix: FILE, FILE.h5:/dataset, or a recipe such as random:MxN. */
#pragma once

#include "io/path.h"

#define RANDOM_PREFIX "random:"
#define POISSON_PREFIX "poisson:"

bool matrix_name_is_recipe(const char *name);

/* Whether the name is the prefix and `count` sizes from 1 to `most`, with an x between them. */
bool matrix_name_sizes(const char *name, const char *prefix, int count, int64_t most,
                       int64_t *sizes);

/* Cuts a name after `.h5` or `.hdf5`, or after a file that exists, where a colon follows.
 * `dataset` points into `name`, and is empty if there is none. A recipe has an empty file. */
void matrix_name_split(const char *name, Path file, const char **dataset);
