#include "driver/job.h"

#include "base/host.h"
#include "base/quantity.h"
#include "driver/folder.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static bool read_number(const char *variable, int64_t *number)
{
    const char *text = getenv(variable);
    return text && parse_count(text, number);
}

/* Slurm before 23.02 has no variable for the end. The id of an array's last task is also that of
 * the whole array, so there may be several lines. */
static bool ask_for_end(int64_t job, int64_t *end)
{
    char command[128];
    snprintf(command, sizeof command,
             "SLURM_TIME_FORMAT=%%s timeout 10 squeue -h -j %" PRId64 " -o '%%A %%e' 2>/dev/null",
             job);
    FILE *answer = popen(command, "r");
    if (!answer) {
        return false;
    }
    bool found = false;
    for (char line[128]; fgets(line, sizeof line, answer);) {
        char *rest;
        if (strtoll(line, &rest, 10) == job) {
            *end = strtoll(rest, NULL, 10); /* 0 for a word such as NONE */
            found = true;
        }
    }
    pclose(answer);
    return found;
}

static double limit_of(World *world)
{
    int64_t job;
    int64_t end;
    if (!read_number("SLURM_JOB_ID", &job)) {
        return INFINITY;
    }
    if (!read_number("SLURM_JOB_END_TIME", &end) && !ask_for_end(job, &end)) {
        log_note(&world->log, "squeue does not say when job %" PRId64 " ends; give --wall-limit",
                 job);
        return INFINITY;
    }
    /* An end that has passed is not being enforced. */
    double left = (double)(end - time(NULL) - 1);
    return left > -1 ? left + host_seconds() - world->started : INFINITY;
}

Status job_find_limit(World *world, const RunSettings *settings, double *seconds)
{
    *seconds = world->rank == 0 && !isinf(settings->wall_limit) ? limit_of(world) : INFINITY;
    return world_broadcast(world, seconds, sizeof *seconds, 0);
}

#define SIGNATURE "# In Slurm job "

/* Whether `job` has signed the folder's run.ini. Copies all signatures to `copy`, unless NULL. */
static bool read_signatures(const char *folder, int64_t job, FILE *copy)
{
    Path path;
    Status status = path_format(path, "%s/" RUN_FILE_NAME, folder);
    FILE *file = status || !path_is_readable_file(path) ? NULL : fopen(path, "r");
    status_free(status);
    if (!file) {
        return false;
    }
    bool found = false;
    for (Path line; fgets(line, sizeof line, file);) {
        if (strncmp(line, SIGNATURE, strlen(SIGNATURE)) == 0) {
            int64_t signer = strtoll(line + strlen(SIGNATURE), NULL, 10);
            found |= signer == job;
            if (copy) {
                fprintf(copy, SIGNATURE "%" PRId64 ".\n", signer);
            }
        }
    }
    fclose(file);
    return found;
}

void job_sign(const RunSettings *settings, FILE *out)
{
    int64_t job = -1;
    bool in_job = read_number("SLURM_JOB_ID", &job);
    bool has_signed = settings->resume && read_signatures(settings->dir, job, out);
    if (in_job && !has_signed) {
        fprintf(out, SIGNATURE "%" PRId64 ".\n", job);
    }
}

Status job_adopt(World *world, const char *command, RunSettings *settings)
{
    int64_t job;
    int64_t restarts;
    if (!settings->requeueable || (settings->resume && !*settings->dir)) {
        return OK; /* the latter means an earlier job's folder, and is told to name it */
    }
    if (!read_number("SLURM_JOB_ID", &job)) {
        return bad_input("--requeueable: this is no Slurm job; SLURM_JOB_ID is not set");
    }
    TRY(*settings->dir ? OK : path_format(settings->dir, "runs/%s-job%" PRId64, command, job));
    bool goes_on = world->rank == 0 && read_number("SLURM_RESTART_COUNT", &restarts) &&
                   restarts > 0 && read_signatures(settings->dir, job, NULL);
    TRY(world_broadcast(world, &goes_on, sizeof goes_on, 0));
    settings->resume |= goes_on;
    settings->overwrite &= !goes_on;
    return OK;
}

Status job_report_stop(const char *reason, bool advanced)
{
    const char *path = getenv("SLABWISE_STOP_REPORT");
    FILE *out;
    if (!path) {
        return OK;
    }
    TRY(path_open_output(path, &out));
    fprintf(out, "%s %d\n", reason, advanced);
    return path_close_output(path, out);
}
