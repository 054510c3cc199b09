/* The syntax of run files: `key = value`, with quotes, comments and sections. */
#pragma once

#include "io/text/scanner.h"

typedef Status RunFileVisit(void *context, const char *key, const char *value);

/* Calls `visit` for each key, and puts the file and the line before any error. */
Status run_file_read(TextReader *reader, RunFileVisit *visit, void *context);
