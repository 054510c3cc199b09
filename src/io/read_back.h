/* Compares a part of a file with the memory that it was written from. */
#pragma once

#include "base/sizes.h"

/* Threads keep the disk busy, which one that also compares would not. `bytes` is a part of the
 * file. Returns 0, or the errno of a read. A file that is too short differs. */
int read_back(int descriptor, Range bytes, const void *written, int threads, bool *differs);
