/* How users name a matrix: FILE, FILE.h5:/dataset, or a recipe such as random:MxN. */
#pragma once

#include "base/path.h"

#define RANDOM_PREFIX "random:"

bool matrix_name_is_recipe(const char *name);

/* Cuts a name after `.h5` or `.hdf5`, or after a file that exists, where a colon follows.
 * `dataset` points into `name`, and is empty if there is none. A recipe has an empty file. */
void matrix_name_split(const char *name, Path file, const char **dataset);
