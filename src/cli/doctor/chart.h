/* The doctor's report: a JSON object, of which the printed form is a view. */
#pragma once

#include "cli/doctor/facts.h"
#include "io/json.h"

/* Adds `versions`, `cuda_aware` and `per_rank`. */
Status chart_add_machine(json_t *chart, const Software *software, const RankFacts *facts,
                         int ranks);

/* To standard output, in the order in which the parts become known. */
void chart_print_machine(const json_t *chart);
void chart_print_check(const json_t *check);
void chart_print_verdict(const json_t *chart);
