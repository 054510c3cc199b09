#include "base/quantity.h"
#include "cli/command.h"
#include "cli/doctor/chart.h"
#include "cli/doctor/findings.h"
#include "driver/runtime_options.h"
#include "io/hdf5/trial.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { LINK_BYTES = 8 << 20 };

typedef struct {
    RuntimeSettings runtime;
    Path dir;
    bool json;
} Settings;

static const Option OPTIONS[] = {
    {"dir", OPTION_PATH, offsetof(Settings, dir), .placeholder = "DIR", .fallback = ".",
     .help = "Where to try a parallel HDF5 file: a folder on the disk that runs will write to."},
    {"json", OPTION_FLAG, offsetof(Settings, json), .help = "Print the report as JSON."},
    {0},
};

static Options options_of(void *memory)
{
    Settings *settings = memory;
    return (Options){
        .groups = {{"The doctor", OPTIONS, settings}, runtime_options(&settings->runtime)}};
}

typedef struct {
    World *world;
    Settings *settings;
    bool prints;
    Runtime runtime;
    RankFacts *facts;
    RankPair *pairs;
    int pair_count;
    double *rates;
    double network_rates[TRANSPORT_STAGED + 1]; /* of each transport's slowest link between nodes */
    TransportKind trying;                       /* TRANSPORT_AUTO before the first */
    json_t *chart;                              /* which owns the next two */
    json_t *checks;
    json_t *findings;
} Doctor;

static void add_check(Doctor *doctor, const char *name, const char *outcome, const char *detail)
{
    json_t *check =
        json_pack("{ss ss so}", "name", name, "outcome", outcome, "detail", json_text(detail));
    if (doctor->prints) {
        chart_print_check(check);
    }
    json_array_append_new(doctor->checks, check);
}

static Status check_disk(Doctor *doctor)
{
    Status status = trial_write(doctor->world, doctor->settings->dir);
    add_check(doctor, "hdf5", status ? "fails" : "works",
              status ? status->message : "all ranks wrote one file, and read it back");
    if (!status || !status->agreed) {
        return status;
    }
    findings_of_disk(doctor->findings);
    status_free(status);
    return OK;
}

static Status time_links(Doctor *doctor, TransportKind kind)
{
    double slowest = INFINITY;
    double fastest = 0;
    TRY(runtime_connect(&doctor->runtime, kind));
    for (int p = 0; p < doctor->pair_count; p++) {
        Measurement time;
        TRY(ping_time(&doctor->runtime, doctor->pairs[p], LINK_BYTES, &time));
        doctor->rates[p] = LINK_BYTES / time.median;
        slowest = fmin(slowest, doctor->rates[p]);
        fastest = fmax(fastest, doctor->rates[p]);
        double *network = &doctor->network_rates[kind];
        if (doctor->pairs[p].spans_nodes && (*network == 0 || doctor->rates[p] < *network)) {
            *network = doctor->rates[p];
        }
    }
    const Placement *placement = &doctor->runtime.placement;
    char from[32] = "";
    char detail[256];
    if (doctor->pair_count > 1) {
        snprintf(from, sizeof from, "%.3g to ", 1e-9 * slowest);
    }
    snprintf(detail, sizeof detail, "data arrived intact, at %s%.3g GB/s%s", from, 1e-9 * fastest,
             (placement->shared_gpu && !placement->under_mps) || placement->crowded
                 ? " (ranks take turns)"
                 : "");
    add_check(doctor, TRANSPORT_NAMES[kind], "works", detail);
    return OK;
}

/* Once a peer kernel has given up, every wait of the host fails for as long as its Comm lives. */
static Status disconnect(Runtime *runtime)
{
    status_free(stream_synchronize(runtime->compute));
    Status status = comm_destroy_together(runtime->comm);
    runtime->comm = NULL;
    return status;
}

/* Ranks that are stuck in a failed transport cannot agree, and the examination ends. */
static Status check_transport(Doctor *doctor, TransportKind kind, bool is_usual)
{
    const char *name = TRANSPORT_NAMES[kind];
    doctor->trying = kind;
    Status status = comm_check_transport(doctor->world, &doctor->runtime.placement, kind);
    if ((status && status->agreed) || (!status && doctor->pair_count == 0)) {
        add_check(doctor, name, "skipped",
                  status ? status->message : "one rank has no one to send to");
        status_free(status);
        return OK;
    }
    status = status ? status : time_links(doctor, kind);
    if (status) {
        add_check(doctor, name, "fails", status->message);
        findings_of_transport(doctor->findings, kind, is_usual);
    }
    if (is_usual) {
        return status ? status
                      : findings_of_links(doctor->findings, doctor->facts, doctor->pairs,
                                          doctor->rates, doctor->pair_count);
    }
    status = world_agree(doctor->world, status);
    if (status && status->agreed) {
        status_free(status);
        return kind == TRANSPORT_PEER ? disconnect(&doctor->runtime) : OK;
    }
    return status;
}

/* A run goes on with another transport if peer fails its test. */
static Status follow_fallback(Doctor *doctor, TransportKind *usual)
{
    doctor->trying = TRANSPORT_PEER;
    Status status = runtime_connect(&doctor->runtime, TRANSPORT_PEER);
    if (!status || !status->agreed) {
        return status;
    }
    status_free(status);
    return comm_choose_without_peers(doctor->world, &doctor->runtime.placement, usual);
}

static Status examine(Doctor *doctor)
{
    World *world = doctor->world;
    Runtime *runtime = &doctor->runtime;
    TransportKind asked = doctor->settings->runtime.transport;
    doctor->settings->runtime.transport = TRANSPORT_STAGED; /* the likeliest to work */
    TRY(runtime_start(world, &doctor->settings->runtime, runtime));
    TransportKind usual = asked;
    TRY(asked == TRANSPORT_AUTO ? comm_choose_transport(world, &runtime->placement, &usual)
                                : comm_check_transport(world, &runtime->placement, asked));

    Software software = facts_of_software();
    TRY(facts_gather(runtime, &doctor->facts));
    TRY(chart_add_machine(doctor->chart, &software, doctor->facts, world->size));
    if (doctor->prints) {
        chart_print_machine(doctor->chart);
    }
    findings_of_launcher(doctor->findings, world, &software);
    findings_of_ranks(doctor->findings, doctor->facts, world->size);
    TRY(check_disk(doctor));

    TRY(ping_choose_pairs(world, &doctor->pairs, &doctor->pair_count));
    TRY(world_agree(world, ALLOCATE(doctor->rates, doctor->pair_count)));
    if (asked != TRANSPORT_AUTO) {
        return check_transport(doctor, asked, true);
    }
    TRY(usual == TRANSPORT_PEER ? follow_fallback(doctor, &usual) : OK);
    /* Any check may be the last. Staged is the remedy if the usual one fails, so it goes first. */
    TRY(usual == TRANSPORT_STAGED ? OK : check_transport(doctor, TRANSPORT_STAGED, false));
    TRY(check_transport(doctor, usual, true));
    for (TransportKind kind = TRANSPORT_STAGED - 1; kind > TRANSPORT_AUTO; kind--) {
        TRY(kind == usual ? OK : check_transport(doctor, kind, false));
    }
    const double *rates = doctor->network_rates;
    findings_of_network(doctor->findings, rates[TRANSPORT_NCCL],
                        rates[rates[TRANSPORT_MPI] > 0 ? TRANSPORT_MPI : TRANSPORT_STAGED]);
    return OK;
}

static json_t *word_verdict(const Doctor *doctor, int faults, bool finished)
{
    if (faults > 0) {
        return json_string("Not ready: runs will fail here until the faults are mended.");
    }
    if (!finished) {
        return json_sprintf("Not finished: the ranks got stuck in the %s transport. Give "
                            "--transport, to examine another one alone.",
                            TRANSPORT_NAMES[doctor->trying]);
    }
    int ranks = doctor->world->size;
    return json_sprintf(
        "Ready to run on %d %s rank%s%s.", ranks,
        doctor->runtime.placement.kind == DEVICE_GPU ? "GPU" : "CPU", ranks > 1 ? "s" : "",
        json_array_size(doctor->findings) > 0 ? ", but see the advice" : "; nothing is amiss");
}

static Status give_verdict(Doctor *doctor, Status status)
{
    int faults = findings_count_faults(doctor->findings);
    if (status && faults == 0 && doctor->trying == TRANSPORT_AUTO) {
        return status;
    }
    json_t *ending = json_pack("{sb so}", "ready", !status && faults == 0, "verdict",
                               word_verdict(doctor, faults, !status));
    status = status_first(status, json_merge(doctor->chart, ending));
    if (doctor->prints) {
        chart_print_verdict(doctor->chart);
    } else if (doctor->world->rank == 0) {
        status = status_first(status, json_write(doctor->chart, stdout));
    }
    fflush(stdout);
    return status || faults == 0
               ? status
               : failure("the doctor found %d fault%s", faults, faults > 1 ? "s" : "");
}

static Status check_usage(const World *world, const Settings *settings, const char *operand)
{
    struct stat info;
    if (operand) {
        return bad_input("unexpected argument '%s'; a folder goes after --dir", operand);
    }
    return world->rank > 0 || (stat(settings->dir, &info) == 0 && S_ISDIR(info.st_mode))
               ? OK
               : bad_input("--dir %s: is not a folder", settings->dir);
}

static Status run(World *world, void *memory, const Options *options, const char *operand)
{
    (void)options;
    Settings *settings = memory;
    if (world_is_scattered(world) && world->launcher.rank > 0) {
        return OK; /* one report will do */
    }
    TRY(world_agree(world, check_usage(world, settings, operand)));
    Doctor doctor = {.world = world,
                     .settings = settings,
                     .prints = world->rank == 0 && !settings->json,
                     .checks = json_array(),
                     .findings = json_array()};
    doctor.chart = json_pack("{si si so so}", "ranks", world->size, "nodes", world->nodes, "checks",
                             doctor.checks, "findings", doctor.findings);
    Status status = doctor.chart ? examine(&doctor) : failure("out of memory");
    status = runtime_drain(&doctor.runtime, doctor.chart ? give_verdict(&doctor, status) : status);
    runtime_close(&doctor.runtime);
    json_decref(doctor.chart);
    free(doctor.facts);
    free(doctor.pairs);
    free(doctor.rates);
    return status;
}

const Command DOCTOR_COMMAND = {
    "doctor",
    "[OPTIONS]",
    "Check this machine and this way of launching, and say what to mend.",
    sizeof(Settings),
    options_of,
    run,
};
