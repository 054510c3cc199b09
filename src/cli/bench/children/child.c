#include "cli/bench/children/child.h"

#include "base/host.h"
#include "io/path.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const double POLL_SECONDS = 0.005;

void arguments_add(Arguments *words, const char *format, ...)
{
    char *word = words->text + words->used;
    size_t room = sizeof words->text - words->used;
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(word, room, format, arguments);
    va_end(arguments);
    words->overflowed |= length >= room || words->count == WORD_LIMIT;
    if (!words->overflowed) {
        words->each[words->count++] = word;
        words->used += length + 1;
    }
}

void arguments_add_all(Arguments *words, const char *const *list)
{
    for (; *list; list++) {
        arguments_add(words, "%s", *list);
    }
}

/* Entries such as NAME=VALUE, and then NULL. */
typedef struct {
    char **each;
    int64_t count;
    int64_t capacity;
} Entries;

static Status add_entry(Entries *entries, const char *name, const char *value)
{
    char *entry;
    TRY(RESERVE(entries->each, entries->capacity, entries->count + 2));
    if (asprintf(&entry, "%s=%s", name, value) < 0) {
        return failure("out of memory");
    }
    entries->each[entries->count++] = entry;
    return OK;
}

static bool is_changed(const char *name, const Variable *variables)
{
    for (const Variable *variable = variables; variable && variable->name; variable++) {
        if (strcmp(name, variable->name) == 0) {
            return true;
        }
    }
    return false;
}

/* setenv does not touch what this file shows. */
static Status add_first_environment(Entries *entries, const Variable *except)
{
    static const char PATH[] = "/proc/self/environ";
    FILE *file = fopen(PATH, "re");
    if (!file) {
        return path_failure(PATH, "be read");
    }
    char *name = NULL;
    size_t capacity = 0;
    Status status = OK;
    while (!status && getdelim(&name, &capacity, '\0', file) > 0) {
        char *value = name;
        strsep(&value, "=");
        status = value && !is_changed(name, except) ? add_entry(entries, name, value) : OK;
    }
    free(name);
    fclose(file);
    return status;
}

static Status make_environment(const Variable *variables, Entries *entries)
{
    TRY(RESERVE(entries->each, entries->capacity, 1));
    TRY(add_first_environment(entries, variables));
    for (const Variable *variable = variables; variable && variable->name; variable++) {
        TRY(variable->value ? add_entry(entries, variable->name, variable->value) : OK);
    }
    return OK;
}

/* These two return an errno, or 0. */
static int redirect(posix_spawn_file_actions_t *actions, ChildSpec spec)
{
    int error = posix_spawn_file_actions_addopen(
        actions, STDIN_FILENO, spec.input ? spec.input : "/dev/null", O_RDONLY, 0);
    if (!error && spec.output) {
        error = posix_spawn_file_actions_addopen(actions, STDERR_FILENO, spec.output,
                                                 O_WRONLY | O_CREAT | O_TRUNC, 0600);
    }
    return error ? error : posix_spawn_file_actions_adddup2(actions, STDERR_FILENO, STDOUT_FILENO);
}

static int spawn(ChildSpec spec, char **environment, pid_t *id)
{
    char *const *words = spec.command->each;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    int error = redirect(&actions, spec);
    error = error ? error : posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    error = error ? error : posix_spawnp(id, words[0], &actions, &attributes, words, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

Status child_start(ChildSpec spec, Child *child)
{
    *child = (Child){0};
    if (spec.command->overflowed) {
        return failure("a command line is too long");
    }
    Entries entries = {0};
    Status status = make_environment(spec.variables, &entries);
    int error = status ? 0 : spawn(spec, entries.each, &child->id);
    for (int64_t e = 0; e < entries.count; e++) {
        free(entries.each[e]);
    }
    free(entries.each);
    return error ? failure("cannot start %s: %s", spec.command->each[0], strerror(error)) : status;
}

Status child_wait(Child *child, double seconds)
{
    for (double end = host_seconds() + seconds; !child->has_ended && host_seconds() < end;) {
        int how;
        pid_t ended = waitpid(child->id, &how, WNOHANG);
        if (ended < 0) {
            return path_failure("a child process", "be waited for");
        }
        child->has_ended = ended > 0;
        if (child->has_ended) {
            child->code = WIFEXITED(how) ? WEXITSTATUS(how) : 128 + WTERMSIG(how);
        } else {
            host_sleep(POLL_SECONDS);
        }
    }
    return OK;
}
