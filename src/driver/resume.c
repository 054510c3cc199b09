#include "driver/resume.h"

#include "driver/folder.h"
#include "driver/summary.h"

#include <math.h>
#include <string.h>

/* Rank 0 looks, so that all ranks go the same way. */
typedef struct {
    Path newest;
    Path previous;
    bool has_newest;
    bool has_previous;
    bool has_run_file;
    double gpu_hours;
} Findings;

static Status look(World *world, const char *folder, Findings *found)
{
    TRY(path_format(found->newest, "%s/" CHECKPOINT_NAME, folder));
    TRY(path_format(found->previous, "%s/" PREVIOUS_CHECKPOINT_NAME, folder));
    if (world->rank == 0) {
        found->has_newest = path_exists(found->newest);
        found->has_previous = path_exists(found->previous);
        found->has_run_file = folder_is_ours(folder);
        found->gpu_hours = summary_read_gpu_hours(folder);
    }
    return world_broadcast(world, found, sizeof *found, 0);
}

/* Leaves what is wrong with a damaged file in `damage`, and returns any other failure. */
static Status try_checkpoint(World *world, const char *path, Resume *resume, Status *damage)
{
    bool damaged;
    Status status = checkpoint_open(world, path, &resume->checkpoint, &damaged);
    if (!damaged) {
        return status;
    }
    checkpoint_close(resume->checkpoint);
    resume->checkpoint = NULL;
    *damage = status;
    return OK;
}

static Status choose(World *world, const Findings *found, Resume *resume, Status damage[2])
{
    if (found->has_newest) {
        TRY(try_checkpoint(world, found->newest, resume, &damage[0]));
    } else {
        damage[0] = bad_input("%s: is missing", found->newest);
    }
    if (!damage[0]) {
        return OK;
    }
    resume->fell_back = true;
    if (found->has_previous) {
        TRY(try_checkpoint(world, found->previous, resume, &damage[1]));
    }
    if (resume->checkpoint) {
        log_warning(&world->log, "%s; going on from " PREVIOUS_CHECKPOINT_NAME, damage[0]->message);
        return OK;
    }
    return bad_input("no checkpoint is whole, and nothing was changed: %s; %s. Restore one from a "
                     "copy, or start again with --overwrite",
                     damage[0]->message,
                     damage[1] ? damage[1]->message : "there is no earlier one");
}

static Status open_checkpoint(World *world, const char *command, const Findings *found,
                              Resume *resume)
{
    Status damage[2] = {OK, OK};
    Status status = choose(world, found, resume, damage);
    status_free(damage[0]);
    status_free(damage[1]);
    TRY(world_agree(world, status));
    TRY(world_agree(world, record_read(resume->checkpoint, &resume->record)));
    if (strcmp(resume->record.command, command) != 0) {
        return bad_input("%s: is from 'slabwise %s'", checkpoint_path(resume->checkpoint),
                         resume->record.command);
    }
    return OK;
}

typedef enum { FROM_RUN_FILE, FROM_CHECKPOINT } Source;

/* `path` must last as long as the reader. */
static Status open_settings(const char *folder, const Resume *resume, Source source, Path path,
                            TextReader *reader)
{
    *reader = (TextReader){0};
    if (source == FROM_CHECKPOINT) {
        return text_open_string(checkpoint_path(resume->checkpoint), resume->record.settings,
                                reader);
    }
    TRY(path_format(path, "%s/" RUN_FILE_NAME, folder));
    return text_open(path, reader);
}

/* run.ini is the more recent: the last launch may have had a later end, and no checkpoint yet. */
static Status inherit(const char *folder, const Options *options, const Resume *resume)
{
    Path path;
    TextReader reader;
    Source source = resume->has_run_file ? FROM_RUN_FILE : FROM_CHECKPOINT;
    Status status = open_settings(folder, resume, source, path, &reader);
    status = status ? status : options_inherit(options, &reader);
    text_close(&reader);
    return status;
}

Status resume_open(World *world, const char *command, const char *folder, const Options *options,
                   Resume *resume)
{
    Findings found = {0};
    TRY(look(world, folder, &found));
    resume->has_run_file = found.has_run_file;
    if (found.has_newest || found.has_previous) {
        TRY(open_checkpoint(world, command, &found, resume));
    } else if (found.has_run_file) {
        log_warning(&world->log, "%s has no checkpoint, so the run starts again from its beginning",
                    folder);
        Path run_file;
        TRY(path_format(run_file, "%s/" RUN_FILE_NAME, folder));
        TRY(world_agree(world, resume_check_find_inputs(run_file, &resume->record.inputs)));
    } else {
        return OK;
    }
    resume->replanned = !found.has_run_file; /* nothing says whose the other files are */
    resume->gpu_hours = fmax(found.gpu_hours, resume->record.gpu_hours);
    TRY(world_agree(world, inherit(folder, options, resume)));
    return found.has_run_file ? relocation_apply(world, folder, options, &resume->relocation) : OK;
}

void resume_close(Resume *resume)
{
    checkpoint_close(resume->checkpoint);
    record_free(&resume->record);
    *resume = (Resume){0};
}

static Status check_against(World *world, const char *folder, const Options *options,
                            Resume *resume, Source source)
{
    Path path;
    TextReader reader;
    Status status = world_agree(world, open_settings(folder, resume, source, path, &reader));
    if (!status) {
        InputUse use = !resume->checkpoint         ? INPUTS_READ_AGAIN
                       : source == FROM_CHECKPOINT ? INPUTS_NOT_NEEDED
                                                   : INPUTS_CHECKED_ALREADY;
        status = resume_check_options(world, options, &reader, &resume->record.inputs, use,
                                      &resume->replanned);
    }
    text_close(&reader);
    return status;
}

Status resume_check(World *world, const char *folder, const Options *options, Resume *resume)
{
    if (resume->checkpoint) {
        TRY(check_against(world, folder, options, resume, FROM_CHECKPOINT));
    }
    return resume->has_run_file ? check_against(world, folder, options, resume, FROM_RUN_FILE) : OK;
}
