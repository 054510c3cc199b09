#include "driver/progress.h"

#include "base/host.h"
#include "base/quantity.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BAR_WIDTH = 16, TERMINAL_WIDTH = 79 };

static const double BAR_SECONDS = 0.2;
static const double FIRST_LINE_SECONDS = 2;
static const double LONGEST_GAP_SECONDS = 600;

/* The launcher, if it is on this node: this rank's parent, or under MPICH the parent of that. */
static long launcher_process(void)
{
    long parent = getppid();
    if (!getenv("MPI_LOCALNRANKS")) {
        return parent;
    }
    char line[256];
    snprintf(line, sizeof line, "/proc/%ld/status", parent);
    FILE *status = fopen(line, "r");
    if (!status) {
        return parent;
    }
    while (fgets(line, sizeof line, status)) {
        if (strstr(line, "PPid:") == line) {
            parent = strtol(line + strlen("PPid:"), NULL, 10);
        }
    }
    fclose(status);
    return parent;
}

/* A launcher puts a pipe between the ranks and its own terminal. Its standard error tells what the
 * user has. */
static bool reaches_terminal(void)
{
    if (isatty(STDERR_FILENO)) {
        return true;
    }
    if (!getenv("PMIX_RANK") && !getenv("PMI_RANK")) {
        return false;
    }
    char link[64];
    char target[64] = "";
    snprintf(link, sizeof link, "/proc/%ld/fd/2", launcher_process());
    Path own = "";
    bool piped =
        readlink("/proc/self/fd/2", own, sizeof own - 1) > 0 && strstr(own, "pipe:") == own;
    return piped && readlink(link, target, sizeof target - 1) > 0 &&
           (strstr(target, "/dev/pts/") == target || strstr(target, "/dev/tty") == target);
}

Progress progress_start(Log *log, int64_t first_step)
{
    bool on_terminal = reaches_terminal();
    Mark start = {first_step, 0};
    return (Progress){
        log, on_terminal, {start, start}, host_seconds(), on_terminal ? 0 : FIRST_LINE_SECONDS};
}

/* The cost of a step may change, so the pace is that of the last fifth to third of the time. */
static double recent_pace(Progress *progress, Mark now)
{
    Mark *marks = progress->marks;
    if (now.elapsed > 1.25 * marks[1].elapsed && now.step > marks[1].step) {
        marks[0] = marks[1];
        marks[1] = now;
    }
    return (now.elapsed - marks[0].elapsed) / (double)(now.step - marks[0].step);
}

void progress_show(Progress *progress, const Position *position)
{
    double elapsed = host_seconds() - progress->started;
    double pace = recent_pace(progress, (Mark){position->step, elapsed});
    if (elapsed < progress->due) {
        return;
    }
    double share = position->share;
    char text[320];
    if (position->may_end_early) {
        snprintf(text, sizeof text, "%" PRId64 ", %s", position->step, position->remark);
    } else {
        share = (double)position->step / (double)position->steps;
        snprintf(text, sizeof text, "%" PRId64 "/%" PRId64 ", %s%s left, %s%s", position->step,
                 position->steps, position->slows_down ? "over " : "",
                 format_seconds(ceil(pace * (double)(position->steps - position->step))).text,
                 position->remark, position->detail);
    }

    if (progress->on_terminal) {
        char bar[BAR_WIDTH + 1] = "";
        memset(bar, '#', (size_t)(share * BAR_WIDTH));
        char line[sizeof bar + sizeof text + 2];
        snprintf(line, sizeof line, "[%-*s] %s", BAR_WIDTH, bar, text);
        line[TERMINAL_WIDTH] = '\0';
        log_overwrite(progress->log, line);
        progress->due = elapsed + BAR_SECONDS;
    } else {
        log_note(progress->log, "step %s", text);
        progress->due = elapsed + fmin(fmax(0.5 * elapsed, 5), LONGEST_GAP_SECONDS);
    }
}
