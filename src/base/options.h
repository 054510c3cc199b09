/* A command's option tables, filled from defaults, then a run file, then the command line. */
#pragma once

#include "base/option.h"

enum { OPTION_GROUP_LIMIT = 4 };

typedef struct {
    const char *title;
    const Option *table;
    void *settings; /* the struct that the table describes; NULL will do for help */
} OptionGroup;

typedef struct {
    OptionGroup groups[OPTION_GROUP_LIMIT]; /* the unused ones are zero */
    bool takes_run_file;                    /* as `--config FILE`, or as the operand */
} Options;

/* `operand` receives the one argument that is not an option, or NULL. A command that takes a run
 * file has no other operand. */
Status options_parse(const Options *options, int argc, char **argv, const char **operand);

/* Writes the current values as a run file. */
Status options_write(const Options *options, FILE *out);

void options_print_help(const OptionGroup *group, FILE *out);
void options_print_markdown(const OptionGroup *group, FILE *out);
