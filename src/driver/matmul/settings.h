/* The options of matmul. */
#pragma once

#include "io/options/options.h"
#include "io/path.h"
#include "io/text/table_options.h"

enum { MATMUL_PRECISION_AUTO, MATMUL_PRECISION_SINGLE, MATMUL_PRECISION_DOUBLE };

typedef struct {
    Path factors[2];
    TableOptions table;
    Path output;
    int precision;
    int method;
    int64_t seed;
    int64_t grid_columns;
} MatmulSettings;

OptionGroup matmul_options(MatmulSettings *settings);
