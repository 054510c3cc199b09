#include "cli/bench/shares/shares.h"

#include "cli/bench/children/runner.h"
#include "cli/bench/shares/mps.h"
#include "cli/bench/table.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

static const Column COLUMNS[] = {
    {"case", "Work", AS_TEXT},
    {"size", "Size", AS_TEXT},
    {"problem", "Problem", AS_TEXT},
    {"transport", "Transport", AS_TEXT},
    {"whole_seconds", "One rank", AS_SECONDS},
    {"seconds", "All ranks", AS_SECONDS},
    {"exposed_seconds", "Exposed", AS_SECONDS},
    {"efficiency", "Efficiency", AS_PERCENT},
    {"checksums", "Checksums", AS_TEXT},
    {0},
};

static const char ON_GPU[] =
    "Efficiency is the step of one rank on the whole GPU over that of a rank on each share.\n"
    "Shares show what concurrency, latency, imbalance and the hosts cost. They cannot show a link\n"
    "between GPUs, as they have one memory. A share is slower than a GPU, which flatters every\n"
    "overhead; the small sizes make up for that. Multiprocessors that do not divide evenly idle.";

static const char ON_CPU[] =
    "These are CPU ranks, without MPS: they check the results, and say nothing about GPUs.\n"
    "Efficiency is the step of one rank over that of all, on the same cores.";

enum { LOOK_MILLISECONDS = 50 };

typedef struct {
    Log *log;
    SharesPlan plan;
    Runner runner;
    Mps mps;
    json_t *wholes[ROW_COUNT * SIZE_COUNT]; /* the summaries of one rank, by case */
    json_t *rows;
    int disagreements;
} Shares;

static const char *text_of(const json_t *summary, const char *key)
{
    const char *text = json_string_value(json_object_get(summary, key));
    return text ? text : "unknown";
}

static double step_of(const json_t *summary)
{
    return table_get(json_object_get(summary, "seconds"), "per_step");
}

/* In a step, of the rank that waits longest. */
static double exposed_of(const json_t *summary)
{
    const json_t *ranks = json_object_get(summary, "per_rank");
    double longest = 0;
    for (size_t rank = 0; rank < json_array_size(ranks); rank++) {
        const json_t *steady = json_object_get(json_array_get(ranks, rank), "steady");
        longest = fmax(longest, table_get(steady, "exposed") / fmax(1, table_get(steady, "steps")));
    }
    return longest;
}

/* A process that does not reach the daemon goes on without it, and says nothing. */
static Status check_mps(RunRequest request, const json_t *summary)
{
    return !request.variables || json_is_true(json_object_get(summary, "under_mps"))
               ? OK
               : failure("the ranks did not run under MPS, so they took turns on the GPU");
}

static Status run(Shares *shares, Case which, RunRequest request, json_t **summary)
{
    Arguments words = {0};
    case_add_arguments(which, &words);
    request.words = &words;
    request.name = "run";
    char name[96];
    snprintf(name, sizeof name, "%s %s on %d rank%s", CASE_ROW_NAMES[which.row],
             case_problem(which), request.ranks, request.ranks > 1 ? "s" : "");
    Status status = runner_run(&shares->runner, request, summary);
    if (status && status->code == EXIT_STOPPED) {
        return status;
    }
    TRY(status_at(status ? status : check_mps(request, *summary), "%s", name));
    log_note(shares->log, "%s: %s a step%s%s", name, format_seconds(step_of(*summary)).text,
             request.ranks > 1 ? ", with " : "",
             request.ranks > 1 ? text_of(*summary, "transport") : "");
    return OK;
}

static Status add_row(Shares *shares, Case which, const json_t *whole, const json_t *shared)
{
    bool agree = strcmp(text_of(whole, "checksum"), text_of(shared, "checksum")) == 0;
    shares->disagreements += !agree;
    json_t *row = json_object();
    json_array_append_new(shares->rows, row);
    TRY(json_merge(row,
                   json_pack("{ss ss ss ss ss ss ss}", "case", CASE_ROW_NAMES[which.row], "size",
                             CASE_SIZE_NAMES[which.size], "problem", case_problem(which),
                             "transport", text_of(shared, "transport"), "whole_checksum",
                             text_of(whole, "checksum"), "checksum", text_of(shared, "checksum"),
                             "checksums", agree ? "equal" : "DIFFER")));
    table_set(row, "whole_seconds", step_of(whole));
    table_set(row, "seconds", step_of(shared));
    table_set(row, "exposed_seconds", exposed_of(shared));
    table_set(row, "efficiency", step_of(whole) / step_of(shared));
    return OK;
}

static Status time_transport(Shares *shares, TransportKind transport)
{
    const SharesPlan *plan = &shares->plan;
    const Variable *variables = shares->mps.is_running ? shares->mps.of_clients : NULL;
    for (int c = 0; c < plan->case_count; c++) {
        json_t *summary;
        Status status = run(shares, plan->cases[c],
                            (RunRequest){.ranks = plan->shares, transport, variables}, &summary);
        status = status ? status : add_row(shares, plan->cases[c], shares->wholes[c], summary);
        json_decref(summary);
        TRY(status);
    }
    return OK;
}

/* The runs on the whole GPU are not under MPS. They come first, as the daemon's first client
 * starts a server, which would keep them off a GPU in exclusive mode. */
static Status time_all(Shares *shares)
{
    const SharesPlan *plan = &shares->plan;
    TRY(runner_open(&shares->runner));
    for (int c = 0; c < plan->case_count; c++) {
        TRY(run(shares, plan->cases[c], (RunRequest){.ranks = 1}, &shares->wholes[c]));
    }
    for (TransportKind kind = TRANSPORT_AUTO; kind <= TRANSPORT_STAGED; kind++) {
        TRY(plan->transports >> kind & 1 ? time_transport(shares, kind) : OK);
    }
    return shares->disagreements == 0
               ? OK
               : failure("the checksums of one rank and of %d differ in %d row%s", plan->shares,
                         shares->disagreements, shares->disagreements > 1 ? "s" : "");
}

static Status report(const Shares *shares, bool as_json)
{
    const SharesPlan *plan = &shares->plan;
    bool on_gpu = plan->device == DEVICE_GPU;
    const char *processor =
        text_of(json_array_get(json_object_get(shares->wholes[0], "per_rank"), 0), "processor");
    if (!as_json) {
        printf("\n%d %s %s\n", plan->shares, on_gpu ? "shares of one" : "ranks on", processor);
        table_print(COLUMNS, shares->rows, 0);
        printf("\n%s\n", on_gpu ? ON_GPU : ON_CPU);
        return OK;
    }
    json_t *results = json_pack("{ss ss si sb ss sO}", "device", DEVICE_NAMES[plan->device],
                                "processor", processor, "ranks", plan->shares, "under_mps", on_gpu,
                                "caveat", on_gpu ? ON_GPU : ON_CPU, "shares", shares->rows);
    Status status = results ? json_write(results, stdout) : failure("out of memory");
    json_decref(results);
    return status;
}

static Status print_variables(const Variable *variables)
{
    json_t *object = json_object();
    for (const Variable *variable = variables; variable->name; variable++) {
        json_object_set_new(object, variable->name,
                            variable->value ? json_text(variable->value) : json_null());
    }
    int error = json_dumpf(object, stdout, JSON_COMPACT);
    json_decref(object);
    return error || putchar('\n') == EOF || fflush(stdout) != 0
               ? path_failure("standard output", "write")
               : OK;
}

/* The input also closes if its writer is killed, so MPS outlives no script that asks for it. */
static Status hold(const Mps *mps)
{
    TRY(print_variables(mps->of_clients));
    for (;;) {
        char ignored[256];
        struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
        TRY(runner_check_signals());
        if (poll(&input, 1, LOOK_MILLISECONDS) > 0 &&
            read(STDIN_FILENO, ignored, sizeof ignored) <= 0) {
            return OK;
        }
    }
}

/* The rows so far are reported after a failure too. */
static Status finish(Shares *shares, bool as_json, Status status)
{
    Status unstopped = mps_stop(&shares->mps, shares->log);
    if (status && unstopped) {
        log_warning(shares->log, "%s", unstopped->message);
    }
    status = status_first(status, unstopped);
    status = status_first(status, runner_close(&shares->runner));
    status = status_first(status, json_array_size(shares->rows) ? report(shares, as_json) : OK);
    for (int c = 0; c < COUNT_OF(shares->wholes); c++) {
        json_decref(shares->wholes[c]);
    }
    json_decref(shares->rows);
    return status;
}

Status bench_shares(World *world, const Options *options, const SharesSettings *settings,
                    const RuntimeSettings *runtime, bool as_json)
{
    TRY(runner_refuse_launcher(world, "shares"));
    Shares shares = {.log = &world->log};
    TRY(shares_plan(settings, runtime, &shares.plan));
    TRY(runner_pass_options(options, runtime, shares.plan.device, &shares.runner));
    TRY(runner_catch_signals());
    shares.rows = json_array();
    Status status =
        shares.plan.device == DEVICE_GPU ? mps_start(&shares.mps, shares.plan.shares) : OK;
    if (!status) {
        status = settings->hold ? hold(&shares.mps) : time_all(&shares);
    }
    return finish(&shares, as_json, status);
}
