/* One line of a Matrix Market file's entries. */
#pragma once

#include "io/matrices/market_header.h"
#include "io/matrices/matrix_file.h"

/* The line has cells. An index that it lacks is 0. */
Status market_entry_parse(const MarketHeader *header, const char *line, MatrixEntry *entry);
