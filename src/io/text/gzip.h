/* Gzipped files, read through stdio. */
#pragma once

#include "base/status.h"

#include <stddef.h>
#include <stdio.h>

/* No file unpacks to more than this many times its size. */
enum { GZIP_MOST_GAIN = 1032 };

bool gzip_recognise(const unsigned char *head, size_t bytes);

/* Seeking backwards starts again from the beginning. A read of damaged data fails with EBADMSG.
 * The descriptor is the packed file's, and is closed with the stream. */
Status gzip_open(const char *path, FILE **file, int *descriptor);
