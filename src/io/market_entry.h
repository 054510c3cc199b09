/* One line of a Matrix Market file's entries. */
#pragma once

#include "io/market_header.h"
#include "io/matrix_file.h"

/* The line is not blank, and may be cut in place. An index that it lacks is 0. */
Status market_entry_parse(const MarketHeader *header, char *line, MatrixEntry *entry);
