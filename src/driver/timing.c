#include "driver/timing.h"

#include <stdlib.h>

Status timing_count_gpus(Timing *timing, Runtime *runtime)
{
    RankReport *reports = NULL;
    Status status = runtime_report(runtime, &reports);
    for (int rank = 0; !status && rank < runtime->world->size; rank++) {
        timing->gpus += reports[rank].gpu >= 0 ? 1.0 / reports[rank].gpu_sharers : 0;
    }
    free(reports);
    return status;
}

double timing_gpu_hours(const Timing *timing, double seconds)
{
    return timing->earlier_gpu_hours + timing->gpus * seconds / 3600;
}

void timing_add_step(Timing *timing, double seconds)
{
    /* Warm-up steps count only in a run that has no others. */
    if (timing->laps++ == WARM_UP_LAPS) {
        timing->step_seconds = (Sample){0};
    }
    sample_add(&timing->step_seconds, seconds);
}
