/* What the doctor makes of its facts. No communication happens here.
 *
 * Findings are a JSON list. Each has an `id`, a `level` ("fault" if runs will fail, else "advice"),
 * the `finding` and its `remedy`. */
#pragma once

#include "cli/bench/ping.h"
#include "cli/doctor/facts.h"
#include "io/json.h"

void findings_add_fault(json_t *findings, const char *id, const char *finding, const char *remedy);
int findings_count_faults(const json_t *findings);

void findings_of_launcher(json_t *findings, const World *world, const Software *software);
void findings_of_ranks(json_t *findings, const RankFacts *facts, int ranks);

/* `rates` are the pairs', in bytes/s. */
Status findings_of_links(json_t *findings, const RankFacts *facts, const RankPair *pairs,
                         const double *rates, int count);
