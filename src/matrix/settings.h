/* The options of matmul. */
#pragma once

#include "base/options.h"
#include "base/path.h"

enum { MATMUL_PRECISION_AUTO, MATMUL_PRECISION_SINGLE, MATMUL_PRECISION_DOUBLE };

typedef struct {
    Path factors[2];
    Path output;
    int precision;
    int method;
    int64_t seed;
    int64_t grid_columns;
} MatmulSettings;

OptionGroup matmul_options(MatmulSettings *settings);
