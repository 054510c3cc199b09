/* A checkpoint's seal: text in HDF5's user block that gives the file's size, and a checksum of all
 * the bytes after it. HDF5 does not check its own records, and may crash on damaged ones, so it is
 * given no file whose seal is broken. The seal is the same in every version of the format. */
#pragma once

#include "comm/world.h"

#define SEAL_OPENING "slabwise checkpoint\n"

enum { SEAL_BYTES = 512 };

/* Whether a file opens with a seal, or with what is left of one. */
bool seal_recognise(const unsigned char *head, size_t bytes);

/* Both are collective. A seal that is broken is bad input. */
Status seal_write(World *world, const char *path);
Status seal_check(World *world, const char *path);
