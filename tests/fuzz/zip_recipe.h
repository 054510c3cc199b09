/* A CRC would stop nearly every mutation of an archive before its arrays are read. So a sound one
 * is made from members that follow each other, each opening with one of the lines
 *
 *     --stored NAME
 *     --deflated NAME
 *
 * with a line feed between two. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Cuts up the recipe, which has a zero after its bytes. False if it has no member. */
bool zip_recipe_write(const char *path, char *recipe, size_t bytes);
