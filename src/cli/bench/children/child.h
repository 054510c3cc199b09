/* Other programs, started without a shell. A child has the environment that this process was
 * started with, since MPI adds variables that would mislead a launcher. It has a process group of
 * its own, which Ctrl-C does not reach. */
#pragma once

#include "base/status.h"

#include <sys/types.h>

enum { WORD_LIMIT = 64, WORD_BYTES = 16384 };

/* A command line. Start it zeroed, and do not copy it. child_start reports if it overflowed. */
typedef struct {
    char *each[WORD_LIMIT + 1]; /* ends with NULL */
    int count;
    char text[WORD_BYTES];
    size_t used;
    bool overflowed;
} Arguments;

PRINTF_LIKE(2) void arguments_add(Arguments *words, const char *format, ...);

/* `list` ends with NULL. */
void arguments_add_all(Arguments *words, const char *const *list);

/* A change to a child's environment. */
typedef struct {
    const char *name;  /* NULL ends a list */
    const char *value; /* NULL removes it */
} Variable;

typedef struct {
    const Arguments *command;  /* its first word is looked for on the PATH */
    const Variable *variables; /* may be NULL */
    const char *input;         /* a file; NULL for none */
    const char *output;        /* a file for both streams; NULL for this process's standard error */
} ChildSpec;

typedef struct {
    pid_t id;
    bool has_ended;
    int code; /* as a shell gives it: 128 and more for a signal */
} Child;

Status child_start(ChildSpec spec, Child *child);

/* Returns once it has ended, or after `seconds`. */
Status child_wait(Child *child, double seconds);
