/* What the doctor makes of its facts. No communication happens here.
 *
 * Findings are a JSON list. Each has an `id`, a `level` ("fault" if runs will fail, else "advice"),
 * the `finding` and its `remedy`. */
#pragma once

#include "cli/bench/ping.h"
#include "cli/doctor/facts.h"
#include "io/json.h"

int findings_count_faults(const json_t *findings);

/* For checks that have failed. Runs take the usual transport. */
void findings_of_disk(json_t *findings);
void findings_of_transport(json_t *findings, TransportKind kind, bool is_usual);

void findings_of_launcher(json_t *findings, const World *world, const Software *software);
void findings_of_ranks(json_t *findings, const RankFacts *facts, int ranks);

/* `rates` are the pairs', in bytes/s. */
Status findings_of_links(json_t *findings, const RankFacts *facts, const RankPair *pairs,
                         const double *rates, int count);

/* From the bytes/s between nodes; 0 where they were not measured. */
void findings_of_network(json_t *findings, double nccl_rate, double mpi_rate);
