/* What stands above and beside the numbers of a matrix in a text table. */
#pragma once

#include "base/log.h"
#include "base/text.h"

typedef struct {
    int64_t columns;
    bool has_labels; /* the first cell of each row names it, and is no column */
} CsvHeading;

/* Reads past titles and the header, and leaves the reader before the first row. */
Status csv_heading_read(Log *log, TextReader *reader, CsvHeading *heading);
