/* One line of a Matrix Market file's entries. */
#pragma once

#include "io/market_header.h"

/* Indices count from 0, and are 0 where the line has none. */
typedef struct {
    int32_t row;
    int32_t column;
    double value;
} MarketEntry;

/* The line is not blank, and may be cut in place. */
Status market_entry_parse(const MarketHeader *header, char *line, MarketEntry *entry);
