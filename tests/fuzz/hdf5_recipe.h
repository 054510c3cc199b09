/* Random bytes would only test the HDF5 library. So a sound file is made from lines of text, and
 * what varies is what slabwise has to make sense of:
 *
 *     GROUP@NAME=KIND VALUES...    an attribute
 *     PATH=KIND SIDES...           a dataset, filled with 1, 2, 3...
 *     PATH=KIND SIDES...:VALUES... the same, but it starts with these values
 *
 * A dataset is left unwritten if it is large, or if KIND is a capital.
 * KIND is d or f for floats, i or u for integers, and s for text, which is v if of variable length.
 * Lines that make no sense are left out. */
#pragma once

#include <stdbool.h>

/* Cuts up the recipe. */
bool hdf5_recipe_write(const char *path, char *recipe);
