#include "driver/stop_message.h"

#include "driver/shell.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void put_launcher(const World *world, FILE *out)
{
    const char *script = getenv("SLABWISE_LAUNCHER"); /* already quoted for the shell */
    if (script) {
        fputs(script, out);
        return;
    }
    if (world->size > 1 && world->launcher.kind == LAUNCHER_SRUN) {
        const char *pmi = getenv("PMIX_RANK") ? " --mpi=pmix"
                          : getenv("PMI_FD")  ? " --mpi=pmi2"
                                              : "";
        fprintf(out, "srun%s -n %d ", pmi, world->size);
    } else if (world->size > 1) {
        fprintf(out, "mpirun -np %d ", world->size);
    }
    shell_put_word(out, program_invocation_name);
}

static bool is_repeated(const Setting *setting)
{
    const char *name = setting->option->name;
    return setting->given && setting->option->of_launch && strcmp(name, "dir") != 0 &&
           strcmp(name, "resume") != 0 && strcmp(name, "overwrite") != 0 &&
           strcmp(name, "requeueable") != 0;
}

static void put_option(FILE *out, const char *name, const char *value)
{
    fprintf(out, " --%s%c", name, *value == '-' ? '=' : ' ');
    shell_put_word(out, value);
}

static Status put_setting(FILE *out, const Setting *setting)
{
    const Option *option = setting->option;
    const char *value = (const char *)setting->settings + option->offset;
    if (option->type == OPTION_FLAG) {
        if (*(const bool *)value) {
            fprintf(out, " --%s", option->name);
        }
        return OK;
    }
    char *text;
    Status status = option_format_argument(option, setting->settings, &text);
    if (!status) {
        put_option(out, option->name, text);
    }
    free(text);
    return status;
}

static Status put_command(FILE *out, const World *world, const char *command,
                          const Options *options, const char *folder)
{
    put_launcher(world, out);
    fprintf(out, " %s --resume", command);
    put_option(out, "dir", folder);
    Setting setting;
    for (int index = 0; options_at(options, index, &setting); index++) {
        TRY(is_repeated(&setting) ? put_setting(out, &setting) : OK);
    }
    return OK;
}

Status stop_message_status(const World *world, const char *command, const Options *options,
                           const char *folder, StopReason reason, Position position)
{
    char line[MESSAGE_BYTES] = "";
    FILE *out = fmemopen(line, sizeof line - 1, "w");
    if (!out) {
        return path_failure("the command that goes on", "be formatted");
    }
    Status status = put_command(out, world, command, options, folder);
    fclose(out);
    TRY(status);

    char end[64] = ", just short of the end";
    if (position.step < position.steps) {
        snprintf(end, sizeof end, " of %s%" PRId64, position.may_end_early ? "at most " : "",
                 position.steps);
    }
    status = failure("stopped by %s at step %" PRId64 "%s, with a checkpoint. To go on: %s",
                     stop_describe(reason), position.step, end, line);
    status->code = EXIT_STOPPED;
    status->agreed = true;
    return status;
}
