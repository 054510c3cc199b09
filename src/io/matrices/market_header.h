/* The banner and the sizes of a Matrix Market file. */
#pragma once

#include "io/text/cells.h"
#include "io/text/scanner.h"

typedef enum { MARKET_GENERAL, MARKET_SYMMETRIC, MARKET_SKEW } MarketSymmetry;

typedef struct {
    bool is_vector;
    bool is_array;
    bool is_pattern;
    MarketSymmetry symmetry;
    int64_t rows;
    int64_t columns;
    int64_t entries; /* that the file lists */
    Dialect dialect; /* as the line of sizes has it */
} MarketHeader;

/* Leaves the reader after the line of sizes. */
Status market_header_read(TextReader *reader, MarketHeader *header);
