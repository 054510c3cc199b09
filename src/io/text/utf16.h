/* Text in UTF-16, read through stdio as UTF-8. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* By its byte-order mark. */
bool utf16_recognise(const unsigned char *head, size_t bytes);

/* `source` opens with the byte `first`, and is closed with the new stream. That can seek only to
 * its start, and a read of damaged text fails with EILSEQ. NULL, with errno, after a failure. */
FILE *utf16_open(FILE *source, unsigned char first);
