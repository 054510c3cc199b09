#include "cli/bench/shares/mps.h"

#include "cli/bench/children/scratch.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define CONTROL "nvidia-cuda-mps-control"
#define PIPES "CUDA_MPS_PIPE_DIRECTORY"
#define LOGS "CUDA_MPS_LOG_DIRECTORY"
#define PERCENTAGE "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"

static const double CONTROL_SECONDS = 30;

/* Not $TMPDIR, which may be too long for the name of a socket. */
static const char PARENT[] = "/tmp";

static Status control_failure(int code, const char *output)
{
    char said[256] = "it said nothing";
    FILE *file = fopen(output, "r");
    if (file) {
        said[fgets(said, sizeof said, file) ? strcspn(said, "\n") : strlen(said)] = '\0';
        fclose(file);
    }
    return failure(CONTROL " ended with exit %d: %s", code, said);
}

/* A percentage in the daemon's environment would cap every client's. */
static Status control(const Mps *mps, const Arguments *command, const char *input)
{
    Variable variables[] = {{PIPES, mps->folder}, {LOGS, mps->folder}, {PERCENTAGE, NULL}, {0}};
    Path output;
    Child child;
    TRY(path_format(output, "%s/output", mps->folder));
    TRY(child_start((ChildSpec){command, variables, input, output}, &child));
    TRY(child_wait(&child, CONTROL_SECONDS));
    if (!child.has_ended) {
        kill(child.id, SIGTERM);
        return failure(CONTROL " gave no answer in %.0f s", CONTROL_SECONDS);
    }
    return child.code == 0 ? OK : control_failure(child.code, output);
}

/* The daemon applies CUDA_VISIBLE_DEVICES, and its clients must not apply it again.
 *
 * Between shares, Open MPI keeps data on the device only through UCX, which it passes over on a
 * machine without a fast network. Here it may take any layer for messages but cm, and UCX any
 * device: so it takes UCX if it has that, and still starts if not. */
static void list_client_variables(Mps *mps, int shares)
{
    mps->percentage = format_real(round_to_digits(100.0 / shares, 6));
    const char *ucx_transports = getenv("UCX_TLS");
    Variable variables[MPS_VARIABLE_LIMIT] = {
        {PIPES, mps->folder},
        {LOGS, mps->folder},
        {PERCENTAGE, mps->percentage.text},
        {"CUDA_VISIBLE_DEVICES", NULL},
        {"OMPI_MCA_pml", "^cm"},
        {"OMPI_MCA_pml_ucx_tls", "any"},
        {"OMPI_MCA_pml_ucx_devices", "any"},
        {"OMPI_MCA_opal_common_ucx_tls", "any"},
        {"OMPI_MCA_opal_common_ucx_devices", "any"},
        {"UCX_TLS", ucx_transports ? ucx_transports : "self,sm,cuda_copy,cuda_ipc"},
    };
    memcpy(mps->of_clients, variables, sizeof variables);
}

/* Written first, so that a full disk cannot keep the daemon from being ended. */
static Status write_quit(const Mps *mps)
{
    FILE *file;
    TRY(path_open_output(mps->quit, &file));
    fputs("quit\n", file);
    return path_close_output(mps->quit, file);
}

Status mps_start(Mps *mps, int shares)
{
    Arguments command = {0};
    arguments_add_all(&command, (const char *[]){CONTROL, "-d", NULL});
    TRY(scratch_make(PARENT, "mps", mps->folder));
    TRY(path_format(mps->quit, "%s/quit", mps->folder));
    TRY(write_quit(mps));
    TRY(status_at(control(mps, &command, NULL),
                  "shares of a GPU need MPS, which comes with NVIDIA's driver"));
    mps->is_running = true;
    list_client_variables(mps, shares);
    return OK;
}

Status mps_stop(Mps *mps, Log *log)
{
    Arguments command = {0};
    arguments_add(&command, CONTROL);
    TRY(status_at(mps->is_running ? control(mps, &command, mps->quit) : OK,
                  "MPS may still be running; end it with 'echo quit | " PIPES "=%s " CONTROL "'",
                  mps->folder));
    mps->is_running = false;
    Status left = *mps->folder ? scratch_remove(mps->folder) : OK;
    if (left) {
        log_warning(log, "%s", left->message);
        status_free(left);
    }
    return OK;
}
