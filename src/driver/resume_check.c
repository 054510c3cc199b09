#include "driver/resume_check.h"

#include "io/file_checksum.h"
#include "io/matrices/matrix_name.h"
#include "io/options/run_file.h"
#include "io/text/spelling.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char REMEDY[] = "a resumed run keeps its physics, so a change needs a new run, with "
                             "another --dir; nbody can start from the checkpoint as its --input, "
                             "and solve from an x as its --initial-guess";

static const char NOTE[] = "# Checksum of input ";

static bool is_input(const Option *option)
{
    return option->type == OPTION_PATH && option->on_resume == FIXED;
}

static const char *path_of(const Setting *setting)
{
    return (const char *)setting->settings + setting->option->offset;
}

/* The file that an input names, and the rest: a dataset in it, or a recipe in its place. */
static const char *split_input(const Option *option, const char *name, Path file)
{
    const char *dataset = "";
    snprintf(file, sizeof(Path), "%s", name);
    if (option->names_matrix) {
        matrix_name_split(name, file, &dataset);
    }
    return *file ? dataset : name;
}

/* 0 if there is no such file. */
static Status sum_file(World *world, const char *path, uint64_t *sum)
{
    int64_t exists = *path && path_is_readable_file(path);
    FileChecksum checksum = {0};
    TRY(world_reduce(world, &exists, 1, REDUCE_MIN));
    TRY(exists ? file_checksum(world, path, 0, &checksum) : OK);
    *sum = checksum.sum;
    return OK;
}

Status resume_check_sum_inputs(World *world, const Options *options, Inputs *inputs)
{
    *inputs = (Inputs){0};
    Setting setting;
    for (int index = 0, input = 0; options_at(options, index, &setting); index++) {
        if (is_input(setting.option)) {
            Path file;
            split_input(setting.option, path_of(&setting), file);
            uint64_t sum;
            TRY(sum_file(world, file, &sum));
            inputs->checksums[size_min(input++, INPUT_LIMIT - 1)] += sum;
        }
    }
    return OK;
}

void resume_check_note_inputs(const Inputs *inputs, FILE *out)
{
    for (int input = 0; input < INPUT_LIMIT; input++) {
        if (inputs->checksums[input]) {
            fprintf(out, "%s%d: %016" PRIx64 "\n", NOTE, input + 1, inputs->checksums[input]);
        }
    }
}

Status resume_check_find_inputs(const char *run_file, Inputs *inputs)
{
    TextReader reader;
    Status status = text_open(run_file, &reader);
    for (char *line = ""; !status && line; status = text_next(&reader, &line)) {
        char *rest = "";
        long input = strstr(line, NOTE) == line ? strtol(line + strlen(NOTE), &rest, 10) : 0;
        if (input >= 1 && input <= INPUT_LIMIT && *rest == ':') {
            inputs->checksums[input - 1] = strtoull(rest + 1, NULL, 16);
        }
    }
    text_close(&reader);
    return status;
}

typedef struct {
    const Options *options;
    const char *run_file;
    char *values[OPTION_LIMIT]; /* in one spelling; NULL where the run file has none */
} Earlier;

static Status keep_value(Earlier *earlier, int index, const Option *option, const char *text)
{
    free(earlier->values[index]);
    earlier->values[index] = NULL;
    if (is_input(option)) {
        TRY(host_allocate(1, sizeof(Path), &earlier->values[index]));
        return option_is_located(option, text)
                   ? path_beside(earlier->run_file, text, earlier->values[index])
                   : path_format(earlier->values[index], "%s", text);
    }
    return status_at(option_check(option, text, &earlier->values[index]), "%s", option->name);
}

static Status keep_key(void *context, const char *key, const char *value)
{
    Earlier *earlier = context;
    Setting setting;
    for (int index = 0; options_at(earlier->options, index, &setting); index++) {
        if (spelling_same(key, setting.option->name)) {
            return keep_value(earlier, index, setting.option, value);
        }
    }
    return bad_input("the key '%s' is from a newer slabwise", key);
}

static Status refuse(const Option *option, const char *now, const char *then)
{
    if (!then) {
        return bad_input("--resume: %s is %s, but the run began without that option; leave it out",
                         option->name, now);
    }
    return bad_input("--resume: %s is %s, but the run has %s; %s", option->name,
                     *now ? now : "not set", then, REMEDY);
}

static Status check_value(const Setting *setting, const char *then, bool *changed)
{
    const Option *option = setting->option;
    char *now;
    Status status = option_format(option, setting->settings, &now);
    if (!status && strcmp(now, then ? then : "") != 0) {
        /* An option that an earlier version lacked has its default, and is no change. */
        bool is_new =
            !then && (option->on_resume == FIXED_ONCE_SET || (!setting->given && option->fallback));
        *changed = true;
        status = option->on_resume == MAY_CHANGE || is_new ? OK : refuse(option, now, then);
    }
    free(now);
    return status;
}

/* The contents decide where they can. An input that is neither needed nor named is not read. */
static Status check_file(World *world, const Setting *setting, const char *now, const char *then,
                         uint64_t checksum, bool is_read)
{
    bool same_name = strcmp(path_name(now), path_name(then)) == 0;
    if (same_name && !is_read && !setting->given) {
        return OK;
    }
    Path whole;
    TRY(path_absolute(now, whole));
    int64_t same_place = strcmp(whole, then) == 0 || path_same_file(now, then);
    TRY(world_reduce(world, &same_place, 1, REDUCE_MAX));

    uint64_t found = 0;
    TRY(checksum ? sum_file(world, now, &found) : OK);
    if (found && found != checksum) {
        return bad_input("--resume: %s, %s, is not the file that the run began with; %s",
                         setting->option->name, now,
                         is_read ? "start a new run with --overwrite, or in another --dir"
                                 : "to go on without it, give only --resume and --dir");
    }
    bool only_moved = same_name && !(path_exists(now) && path_exists(then));
    return found || same_place || only_moved ? OK : refuse(setting->option, now, then);
}

static Status check_input(World *world, const Setting *setting, const char *then, uint64_t checksum,
                          bool is_read)
{
    const Option *option = setting->option;
    const char *now = path_of(setting);
    if (!*now || !then) {
        return *now || then ? refuse(option, now, then) : OK;
    }
    Path files[2];
    if (strcmp(split_input(option, now, files[0]), split_input(option, then, files[1])) != 0) {
        return refuse(option, now, then);
    }
    return *files[0] ? check_file(world, setting, files[0], files[1], checksum, is_read) : OK;
}

static Status check_all(World *world, const Earlier *earlier, const Inputs *inputs, InputUse use,
                        bool *changed)
{
    Setting setting;
    for (int index = 0, input = 0; options_at(earlier->options, index, &setting); index++) {
        const char *then = earlier->values[index];
        Status status = OK;
        if (is_input(setting.option)) {
            uint64_t checksum = inputs->checksums[size_min(input++, INPUT_LIMIT - 1)];
            *changed |= use == INPUTS_READ_AGAIN && !checksum &&
                        option_is_located(setting.option, path_of(&setting));
            status = use == INPUTS_CHECKED_ALREADY
                         ? OK
                         : check_input(world, &setting, then, checksum, use == INPUTS_READ_AGAIN);
        } else if (!setting.option->of_launch && setting.option->on_resume != INCIDENTAL) {
            status = check_value(&setting, then, changed);
        }
        TRY(world_agree(world, status));
    }
    return OK;
}

Status resume_check_options(World *world, const Options *options, TextReader *run_file,
                            const Inputs *inputs, InputUse use, bool *changed)
{
    Earlier earlier = {options, run_file->path, {0}};
    Status status = world_agree(world, run_file_read(run_file, keep_key, &earlier));
    status = status ? status : check_all(world, &earlier, inputs, use, changed);
    for (int index = 0; index < OPTION_LIMIT; index++) {
        free(earlier.values[index]);
    }
    return status;
}
