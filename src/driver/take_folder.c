#include "driver/take_folder.h"

#include "base/host.h"
#include "base/quantity.h"
#include "driver/folder.h"
#include "driver/job.h"
#include "io/replace.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* How long another node may go on believing that a new folder does not exist. */
static const double VISIBLE_SECONDS = 1.5;

Status run_folder_lock(RunFolder *run_folder)
{
    World *world = run_folder->world;
    const char *folder = run_folder->settings->dir;
    struct stat info;
    bool locks = world->rank == 0 && stat(folder, &info) == 0 && S_ISDIR(info.st_mode);
    return world_agree(world, locks ? lock_take(&world->log, folder, &run_folder->lock) : OK);
}

typedef struct {
    const RunFolder *run_folder;
    bool may_hold_run;
    bool is_ours;
} Check;

static Status check_file(void *context, FolderFile file)
{
    const Check *check = context;
    const RunSettings *settings = check->run_folder->settings;
    bool goes_on = check->run_folder->resume->checkpoint != NULL;
    if (file.kind == FILE_DRAFT && strstr(path_name(file.path), RUN_FILE_NAME)) {
        return OK; /* all that is left of a launch that was killed as it began */
    }
    struct stat info;
    if (stat(file.path, &info) == 0 && (S_ISFIFO(info.st_mode) || S_ISCHR(info.st_mode))) {
        return bad_input("%s is in the way, and is a pipe or a device", file.path);
    }
    /* A checkpoint also marks its folder as a run's, so that it can be copied alone. */
    if (!check->is_ours && (!goes_on || file.kind == FILE_RUN_FILE)) {
        return bad_input("%s is in the way, and is not from a run of slabwise; %s", file.path,
                         goes_on ? "move it away to go on" : "choose another --dir");
    }
    if (!check->may_hold_run) {
        return bad_input("%s already holds a run; go on with --resume, replace it with "
                         "--overwrite, or choose another --dir",
                         settings->dir);
    }
    if (!goes_on && files_has_input(check->run_folder->files, file.path)) {
        return bad_input("%s would remove the input, %s; choose another --dir",
                         settings->resume ? "starting again" : "--overwrite", file.path);
    }
    return OK;
}

static Status check_files(const RunFolder *run_folder, bool may_hold_run)
{
    const char *folder = run_folder->settings->dir;
    Check check = {run_folder, may_hold_run, folder_is_ours(folder)};
    return folder_visit(folder, check_file, &check);
}

/* Whatever run.ini will hold must fit on its lines. */
static Status check_recordable(const RunSettings *settings, const Options *options)
{
    RunSettings named = *settings;
    TRY(path_format(named.dir, "%s", *settings->dir ? settings->dir : "runs"));
    FILE *nowhere;
    TRY(path_open_output("/dev/null", &nowhere));
    Status status = options_write(&(Options){.groups = {run_options(&named)}}, true, nowhere);
    status = status ? status : options_write(options, true, nowhere);
    fclose(nowhere);
    return status;
}

static Status check_all(const RunFolder *run_folder, const Options *options)
{
    const RunSettings *settings = run_folder->settings;
    TRY(check_recordable(settings, options));
    if (*settings->dir) {
        TRY(check_files(run_folder, settings->overwrite || settings->resume));
    }
    TRY(destination_check_writable(*settings->dir ? settings->dir : "runs"));
    return destinations_check(settings, run_folder->resume, run_folder->files, run_folder->output);
}

Status run_folder_check(RunFolder *run_folder, const Options *options, Files files)
{
    World *world = run_folder->world;
    run_folder->files = files;
    TRY(destination_find_standing(world, run_folder->settings, run_folder->resume, files.output,
                                  &run_folder->output));
    return world_agree(world, world->rank == 0 ? check_all(run_folder, options) : OK);
}

static Status remove_file(const char *path)
{
    return unlink(path) == 0 ? OK : path_failure(path, "remove");
}

typedef struct {
    const RunFolder *run_folder;
    int64_t snapshots; /* those from this number on are ahead of the run, or not from it */
    int set_aside;
} Tidying;

static Status set_aside(Tidying *tidying, FolderFile file)
{
    tidying->set_aside++;
    return folder_set_aside(tidying->run_folder->settings->dir, path_name(file.path));
}

static Status discard(Tidying *tidying, FolderFile file)
{
    return folder_file_is_ours(file) ? remove_file(file.path) : set_aside(tidying, file);
}

/* These go first: a launch killed while it empties the folder must leave none to resume from. */
static Status remove_checkpoint(void *context, FolderFile file)
{
    bool is_one = file.kind == FILE_CHECKPOINT || file.kind == FILE_PREVIOUS_CHECKPOINT;
    return is_one ? discard(context, file) : OK;
}

/* run.ini stays until the new one replaces it: it is what marks the folder as ours. */
static Status remove_output(void *context, FolderFile file)
{
    Tidying *tidying = context;
    if (file.kind == FILE_SNAPSHOT && file.number >= tidying->snapshots) {
        return set_aside(tidying, file);
    }
    return file.kind == FILE_RUN_FILE ? OK : discard(tidying, file);
}

/* A run numbers its snapshots from 0 without a gap, so one past a gap may be another run's. */
static Status count_snapshots(const char *folder, int64_t *count)
{
    Path path;
    for (*count = 0;; ++*count) {
        TRY(folder_snapshot_path(folder, *count, path));
        if (!path_exists(path)) {
            return OK;
        }
    }
}

/* Results from after the checkpoint will be written again, the same, unless the plan has changed.
 * Without a checkpoint nothing shows that it has not. A damaged checkpoint must not take the good
 * one's place as the previous. */
static Status tidy(void *context, FolderFile file)
{
    Tidying *tidying = context;
    const Resume *resume = tidying->run_folder->resume;
    bool goes_on = resume->checkpoint != NULL;
    if (file.kind == FILE_DRAFT || (file.kind == FILE_SUMMARY && goes_on && resume->has_run_file)) {
        return discard(tidying, file);
    }
    bool is_ahead = (file.kind == FILE_SNAPSHOT && file.number >= tidying->snapshots) ||
                    (file.kind == FILE_DIAGNOSTICS && !goes_on) || file.kind == FILE_SUMMARY;
    bool comes_again = goes_on && !resume->replanned;
    if ((is_ahead && !(comes_again && folder_file_is_ours(file))) ||
        (file.kind == FILE_CHECKPOINT && resume->fell_back)) {
        return set_aside(tidying, file);
    }
    return OK;
}

static Status make_room(RunFolder *run_folder, int64_t snapshots)
{
    const char *folder = run_folder->settings->dir;
    Tidying tidying = {run_folder, snapshots, 0};
    if (run_folder->settings->overwrite) {
        TRY(count_snapshots(folder, &tidying.snapshots));
        TRY(folder_visit(folder, remove_checkpoint, &tidying));
    }
    TRY(folder_visit(folder, run_folder->settings->overwrite ? remove_output : tidy, &tidying));
    if (tidying.set_aside > 0) {
        log_warning(&run_folder->world->log,
                    "moved %d file%s that this launch might not repeat to %s/%s", tidying.set_aside,
                    tidying.set_aside > 1 ? "s" : "", folder, SET_ASIDE_NAME);
    }
    return OK;
}

/* mkdir either creates the folder or fails, so jobs that start together get different ones. */
static Status make_next_free(const char *command, Path folder)
{
    TRY(path_make_folders("runs"));
    for (int number = 1;; number++) {
        TRY(path_format(folder, "runs/%s-%03d", command, number));
        if (mkdir(folder, 0777) == 0) {
            return OK;
        }
        if (errno != EEXIST) {
            return path_failure(folder, "create the folder");
        }
    }
}

typedef struct {
    const RunSettings *settings;
    const Options *options;
    const Record *record;
} RunFile;

static Status write_run_file(const void *contents, FILE *out)
{
    const RunFile *file = contents;
    fprintf(out, "%s %s: every option as used.\n", RUN_FILE_OPENING, SLABWISE_VERSION);
    fputs("# Give this file to the same command to repeat the run.\n", out);
    resume_check_note_inputs(&file->record->inputs, out);
    job_sign(file->settings, out);
    return options_write(file->options, true, out);
}

static Status take(RunFolder *run_folder, const Record *record, const Options *options,
                   int64_t snapshots)
{
    RunSettings *settings = run_folder->settings;
    Path path;
    if (!run_folder->lock.held) {
        TRY(*settings->dir ? path_make_folders(settings->dir)
                           : make_next_free(record->command, settings->dir));
        TRY(lock_take(&run_folder->world->log, settings->dir, &run_folder->lock));

        /* Another launch may have made the folder since this one looked. */
        TRY(check_files(run_folder, settings->overwrite));
    }
    TRY(destinations_prepare(&run_folder->world->log, settings, run_folder->resume,
                             run_folder->files, run_folder->output));
    TRY(make_room(run_folder, snapshots));
    TRY(path_format(path, "%s/" RUN_FILE_NAME, settings->dir));
    double start = host_seconds();
    TRY(replace_text(path, write_run_file, &(RunFile){settings, options, record}));
    run_folder->run_file_seconds = host_seconds() - start;
    return OK;
}

Status run_folder_take(RunFolder *run_folder, const Record *record, const Options *options,
                       int64_t snapshots)
{
    World *world = run_folder->world;
    TRY(world_agree(world, world->rank == 0 ? take(run_folder, record, options, snapshots) : OK));
    return world_broadcast(world, run_folder->settings->dir, sizeof run_folder->settings->dir, 0);
}

static void check_room(RunFolder *run_folder, const char *folder, const char *what, double bytes)
{
    double room = run_folder->world->rank == 0 ? path_free_bytes(folder) : INFINITY;
    if (room < bytes) {
        log_warning(&run_folder->world->log, "%s: %s needs %s, and only %s is free", folder, what,
                    format_bytes(bytes).text, format_bytes(room).text);
    }
}

Status run_folder_check_room(RunFolder *run_folder, const Needs *needs)
{
    Path folder;
    TRY(path_beside(run_folder->files.output, ".", folder));
    if (*run_folder->files.output) {
        check_room(run_folder, folder, "the output", needs->output_bytes);
    }
    if (run_keeps_checkpoints(run_folder->settings)) {
        check_room(run_folder, run_folder->settings->dir, "a checkpoint", needs->checkpoint_bytes);
    }
    return OK;
}

static Status check_shared(const RunFolder *run_folder, const char *folder,
                           bool (*is_there)(const char *))
{
    double until = host_seconds() + VISIBLE_SECONDS;
    while (!is_there(folder) && host_seconds() < until) {
        host_sleep(0.1);
    }
    Status status = OK;
    if (!is_there(folder) || access(folder, W_OK) != 0) {
        status = failure("%s: rank %d on %s cannot write to it; all nodes must share the folder",
                         folder, run_folder->world->rank, host_name().text);
    }
    return world_agree(run_folder->world, status);
}

Status run_folder_check_shared(RunFolder *run_folder)
{
    Path folder;
    TRY(path_beside(run_folder->files.output, ".", folder));
    TRY(check_shared(run_folder, run_folder->settings->dir, folder_is_ours));
    return *run_folder->files.output ? check_shared(run_folder, folder, path_exists) : OK;
}
