/* A command's option tables, filled from defaults, then a run file, then the command line. */
#pragma once

#include "io/options/option.h"
#include "io/text/scanner.h"

enum { OPTION_GROUP_LIMIT = 5, OPTION_LIMIT = 128 };

typedef struct {
    const char *title;
    const Option *table;
    void *settings; /* the struct that the table describes; NULL will do for help */
} OptionGroup;

typedef struct {
    OptionGroup groups[OPTION_GROUP_LIMIT]; /* the unused ones are zero */
    bool takes_run_file;                    /* as `--config FILE`, or as the operand */
    bool given[OPTION_LIMIT];               /* by the user, as options_parse found */
} Options;

/* One option of a command. */
typedef struct {
    const Option *option;
    void *settings;
    bool given;
} Setting;

/* Counts through all groups; false past the last option. */
bool options_at(const Options *options, int index, Setting *setting);

/* `operand` receives the one argument that is not an option, or NULL. A command that takes a run
 * file has no other operand, unless its first options are operands; it then knows a run file by
 * `.ini`. */
Status options_parse(Options *options, int argc, char **argv, const char **operand);

/* Takes what the user did not give from a further run file, but for the options of the launch. */
Status options_inherit(const Options *options, TextReader *run_file);

/* Writes the current values as a run file; those of the launch as comments, or not at all. */
Status options_write(const Options *options, bool with_launch, FILE *out);

void options_print_help(const OptionGroup *group, FILE *out);
void options_print_markdown(const OptionGroup *group, FILE *out);
