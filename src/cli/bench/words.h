/* The words that bench streams and bench memory stir. They repeat with a prime period, so that all
 * can be checked without doing the work again. */
#pragma once

#include "cli/bench/bench.h"
#include "cli/bench/lessons/lessons.h"

void words_fill(uint32_t *words, int64_t count);

/* Fails unless they are those of words_fill, after so many rounds. */
Status words_check(const char *name, const uint32_t *words, int64_t count, int rounds);

/* Times the CPU's threads on the words, checks them, and adds the row. */
Status words_stir_on_cpu(const Bench *bench, Stir stir, json_t *rows);
