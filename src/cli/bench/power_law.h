/* A matrix that is hard on a product's kernel.
 *
 * Its rows have from 4 entries up to a hundredth of the columns, by Pareto's law with an index of
 * 1.5, and about 11 on average. Ten rows fill a tenth of the columns. Each entry has a random place
 * within its own equal part of the row. The diagonal dominates, so CG runs on it, though it is not
 * symmetric. */
#pragma once

#include "sparse/generator.h"

enum { POWER_LAW_MEAN_LENGTH = 13 }; /* at most, with the ten */

RowGenerator power_law_generator(int64_t rows);
