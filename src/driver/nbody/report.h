/* What an N-body run says of itself, as it starts and as it ends. */
#pragma once

#include "driver/nbody/nbody.h"

/* Logs the bodies and the physics. */
void nbody_introduce(const Nbody *nbody);

/* For the progress line; empty without individual leapfrog steps. */
void nbody_describe_levels(const Nbody *nbody, char *text, size_t bytes);

/* As `report` in driver/workload.h. */
Status nbody_report(void *self, json_t *summary, uint64_t *checksum, char *line, size_t bytes);
