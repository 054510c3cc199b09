#include "driver/summary.h"

#include "base/host.h"
#include "base/quantity.h"
#include "driver/folder.h"
#include "io/replace.h"

#include <inttypes.h>
#include <stdlib.h>

static json_t *describe_link(Link link)
{
    return link.latency == 0 && link.seconds_per_byte == 0
               ? json_null()
               : json_pack("{sf so}", "latency", link.latency, "bandwidth",
                           json_measure(1 / link.seconds_per_byte));
}

Status summary_begin(const Runtime *runtime, const char *command, const char *status,
                     json_t *summary)
{
    return json_merge(
        summary,
        json_pack("{ss ss ss si si ss ss sb sb sb so}", "version", SLABWISE_VERSION, "command",
                  command, "status", status, "ranks", runtime->world->size, "nodes",
                  runtime->world->nodes, "device", DEVICE_NAMES[runtime->placement.kind],
                  "transport", TRANSPORT_NAMES[comm_transport(runtime->comm)], "shared_gpu",
                  runtime->placement.shared_gpu, "under_mps", runtime->placement.under_mps,
                  "shared_cores", runtime->placement.shared_cores, "simulated_link",
                  describe_link(runtime->slowdown.link)));
}

static json_t *describe_rank(int rank, const RankReport *report, const Meter *meter)
{
    return json_pack("{si so so so si sI sI sI so}", "rank", rank, "host", json_text(report->host),
                     "gpu", report->gpu >= 0 ? json_integer(report->gpu) : json_null(), "processor",
                     json_text(report->device), "threads", report->threads, "peak_memory",
                     (json_int_t)report->device_peak_bytes, "peak_host_memory",
                     (json_int_t)report->host_peak_bytes, "bytes_sent",
                     (json_int_t)report->bytes_sent, "steady", meter_describe(meter));
}

static Status add_ranks(Runtime *runtime, const Meter *meter, double gpu_hours, json_t *summary)
{
    RankReport *reports = NULL;
    Meter *meters = NULL;
    Status status = runtime_report(runtime, &reports);
    status = status ? status : world_all_gather(runtime->world, meter, sizeof *meter, &meters);
    if (!status) {
        json_t *ranks = json_array();
        for (int rank = 0; rank < runtime->world->size; rank++) {
            json_array_append_new(ranks, describe_rank(rank, &reports[rank], &meters[rank]));
        }
        status =
            json_merge(summary, json_pack("{sf so}", "gpu_hours", gpu_hours, "per_rank", ranks));
    }
    if (!status) {
        status = json_merge(summary, meter_describe_energy(meters, runtime->world->size));
    }
    free(reports);
    free(meters);
    return status;
}

/* The first five and `other` are exposed, and add up to the total. */
enum {
    SETUP,
    COMPUTE,
    EXPOSED,
    IO_EXPOSED,
    FINISH,
    OTHER,
    COMMUNICATION,
    TOTAL,
    IO,
    PER_STEP,
    PARTS
};

typedef struct {
    double of[PARTS];
} Seconds;

/* So that they add up, the parts are those of one rank: the one that computed longest. The others
 * waited for it. */
static Status measure_seconds(Runtime *runtime, const Timing *timing, Seconds *seconds)
{
    Timeline *timeline = runtime->device->timeline;
    timeline_enter(timeline, PHASE_FINISH);
    Seconds own = {{[TOTAL] = host_seconds() - timing->started,
                    [SETUP] = timing->setup,
                    [COMPUTE] = timeline_seconds(timeline, SPAN_COMPUTE),
                    [COMMUNICATION] = timeline_seconds(timeline, SPAN_COMMUNICATION),
                    [EXPOSED] = timeline_seconds(timeline, SPAN_EXPOSED),
                    [IO] = timeline_seconds(timeline, SPAN_IO),
                    [IO_EXPOSED] = timeline_seconds(timeline, SPAN_IO_EXPOSED) +
                                   timeline_phase_seconds(timeline, PHASE_OUTPUT),
                    [FINISH] = timeline_phase_seconds(timeline, PHASE_FINISH),
                    [PER_STEP] = sample_quantile(&timing->step_seconds, 0.5)}};
    TRY(world_max_real(runtime->world, own.of + TOTAL, PARTS - TOTAL));
    Seconds *all;
    TRY(world_all_gather(runtime->world, &own, sizeof own, &all));
    *seconds = all[0];
    for (int rank = 1; rank < runtime->world->size; rank++) {
        *seconds = all[rank].of[COMPUTE] > seconds->of[COMPUTE] ? all[rank] : *seconds;
    }
    free(all);

    /* Output may begin by waiting for the last step's kernels, which must not count twice. */
    double *of = seconds->of;
    double rest = of[TOTAL] - of[SETUP] - of[COMPUTE] - of[EXPOSED] - of[FINISH];
    of[IO_EXPOSED] = fmax(0, fmin(of[IO_EXPOSED], rest));
    of[OTHER] = fmax(0, rest - of[IO_EXPOSED]);
    return OK;
}

Status summary_add_measures(Runtime *runtime, const Timing *timing, uint64_t checksum,
                            json_t *summary)
{
    static const struct {
        const char *name;
        int part;
    } KEYS[] = {{"total", TOTAL},           {"setup", SETUP},
                {"compute", COMPUTE},       {"communication", COMMUNICATION},
                {"exposed", EXPOSED},       {"io", IO},
                {"io_exposed", IO_EXPOSED}, {"finish", FINISH},
                {"other", OTHER},           {"per_step", PER_STEP}};
    Seconds seconds;
    TRY(measure_seconds(runtime, timing, &seconds));
    TRY(world_reduce(runtime->world, (int64_t *)&checksum, 1, REDUCE_SUM));

    json_t *times = json_object();
    for (int k = 0; k < COUNT_OF(KEYS); k++) {
        json_object_set_new(times, KEYS[k].name, json_measure(seconds.of[KEYS[k].part]));
    }
    char hexadecimal[17];
    snprintf(hexadecimal, sizeof hexadecimal, "%016" PRIx64, checksum);
    TRY(json_merge(summary, json_pack("{ss so}", "checksum", hexadecimal, "seconds", times)));
    return add_ranks(runtime, &timing->meter, timing_gpu_hours(timing, seconds.of[TOTAL]), summary);
}

Status summary_write(const RunSettings *settings, const json_t *summary)
{
    Path path;
    TRY(path_format(path, "%s/" SUMMARY_NAME, settings->dir));
    TRY(replace_text(path, json_write, summary));
    return settings->json ? json_write(summary, stdout) : OK;
}

double summary_read_gpu_hours(const char *folder)
{
    Path path;
    Status status = path_format(path, "%s/" SUMMARY_NAME, folder);
    json_t *summary = status || !path_is_readable_file(path) ? NULL : json_load_file(path, 0, NULL);
    double hours = json_number_value(json_object_get(summary, "gpu_hours"));
    json_decref(summary);
    status_free(status);
    return hours;
}

static ShortText seconds_of(const json_t *summary, const char *name)
{
    const json_t *seconds = json_object_get(summary, "seconds");
    return format_seconds(json_real_value(json_object_get(seconds, name)));
}

void summary_log(Log *log, const json_t *summary)
{
    log_note(log, "Done in %s: %s a step; %s of exposed communication; checksum %s",
             seconds_of(summary, "total").text, seconds_of(summary, "per_step").text,
             seconds_of(summary, "exposed").text,
             json_string_value(json_object_get(summary, "checksum")));
}
