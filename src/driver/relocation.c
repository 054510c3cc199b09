#include "driver/relocation.h"

#include "driver/folder.h"
#include "io/matrices/matrix_name.h"
#include "io/options/run_file.h"

#include <stdlib.h>
#include <string.h>

/* How run.ini has the options of a launch. */
static const char COMMENT[] = "# ";
static const char DIR_KEY[] = "# dir = ";

static Status keep_value(void *path, const char *key, const char *value)
{
    (void)key;
    return path_format(path, "%s", value);
}

static Status read_line(const char *name, const char *line, Path value)
{
    TextReader reader;
    Status status = text_open_string(name, line, &reader);
    status = status ? status : run_file_read(&reader, keep_value, value);
    text_close(&reader);
    return status;
}

static Status read_earlier_folder(const char *folder, Path earlier)
{
    Path path;
    TextReader reader;
    TRY(path_format(path, "%s/" RUN_FILE_NAME, folder));
    Status status = text_open(path, &reader);
    char *line = "";
    while (!status && line && strstr(line, DIR_KEY) != line) {
        status = text_next(&reader, &line);
    }
    status = status || !line ? status : read_line(path, line + strlen(COMMENT), earlier);
    text_close(&reader);
    return status;
}

static Status find(const char *folder, Relocation *relocation)
{
    Path earlier = "";
    TRY(read_earlier_folder(folder, earlier));
    if (!*earlier || path_same_file(earlier, folder)) {
        return OK;
    }
    relocation->has_moved = true;
    relocation->is_copy = folder_is_ours(earlier);
    TRY(path_resolve(earlier, relocation->from));
    TRY(path_resolve(folder, relocation->to));
    for (;;) {
        char *from = strrchr(relocation->from, '/');
        char *to = strrchr(relocation->to, '/');
        if (!from || !to || strcmp(from, to) != 0) {
            return OK;
        }
        *from = *to = '\0';
    }
}

/* What follows the folder in a path within it, from the slash on; else NULL. */
static const char *within(const char *folder, const char *path)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length : NULL;
}

/* The file itself may be a link, which moves with its folder. */
static Status resolve_folder_of(const char *file, Path path)
{
    Path folder;
    Path resolved;
    TRY(path_beside(file, ".", folder));
    TRY(path_resolve(folder, resolved));
    return path_format(path, "%s/%s", resolved, path_name(file));
}

/* An input moves if it is found there, or no longer where it was. An output moves if its folder
 * has, and in a copy always. */
static Status relocate(const Relocation *relocation, const Option *option, Path value)
{
    Path file;
    Path old;
    Path moved;
    Path folder;
    const char *dataset;
    matrix_name_split(value, file, &dataset);
    TRY(resolve_folder_of(file, old));
    const char *rest = within(relocation->from, old);
    if (!rest) {
        return OK;
    }
    TRY(path_format(moved, "%s%s", relocation->to, rest));
    TRY(path_beside(moved, ".", folder));
    bool is_input = option->on_resume == FIXED;
    bool is_there = path_exists(folder) && (!is_input || path_exists(moved) || !path_exists(old));
    if (!is_there && (is_input || !relocation->is_copy)) {
        return OK;
    }
    TRY(path_format(folder, "%s%s", moved, value + strlen(file)));
    return path_format(value, "%s", folder);
}

Status relocation_apply(World *world, const char *folder, const Options *options,
                        Relocation *relocation)
{
    TRY(world_agree(world, world->rank == 0 ? find(folder, relocation) : OK));
    TRY(world_broadcast(world, relocation, sizeof *relocation, 0));
    if (!relocation->has_moved) {
        return OK;
    }
    log_note(&world->log, "The run has been %s from %s/ to %s/, and takes its files from there",
             relocation->is_copy ? "copied" : "moved", relocation->from, relocation->to);
    Setting setting;
    for (int index = 0; options_at(options, index, &setting); index++) {
        char *value = (char *)setting.settings + setting.option->offset;
        if (!setting.given && !setting.option->of_launch &&
            option_is_located(setting.option, value)) {
            TRY(world_agree(world,
                            world->rank == 0 ? relocate(relocation, setting.option, value) : OK));
            TRY(world_broadcast(world, value, sizeof(Path), 0));
        }
    }
    return OK;
}

bool relocation_shares(const Relocation *relocation, const char *path)
{
    Path resolved;
    Status status = resolve_folder_of(path, resolved);
    bool holds_original = within(relocation->to, relocation->from);
    bool is_own = !status && within(relocation->to, resolved) &&
                  !(holds_original && within(relocation->from, resolved));
    status_free(status);
    return relocation->is_copy && !is_own;
}
