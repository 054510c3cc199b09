#include "io/text/table_options.h"

static const char TITLE[] = "Text tables";
static const char *const ANSWERS[] = {"auto", "yes", "no", NULL};

#define SETTING(member) .offset = offsetof(TableOptions, member), .on_resume = FIXED

#define COLUMNS                                                                                    \
    {                                                                                              \
        "columns", OPTION_TEXT, SETTING(columns),                                                  \
            .placeholder = "NAME,...",                                                             \
            .help = "The columns of a table of bodies, in place of its header, as in "             \
                    "x,y,z,vx,vy,vz,m. A - skips one."                                             \
    }
#define HEADER                                                                                     \
    {                                                                                              \
        "header", OPTION_CHOICE, SETTING(header),                                                  \
            .choices = ANSWERS, .fallback = "auto",                                                \
            .help = "Whether a table's first row is a header, and no data."                        \
    }
#define ROW_LABELS                                                                                 \
    {                                                                                              \
        "row-labels", OPTION_CHOICE, SETTING(row_labels),                                          \
            .choices = ANSWERS, .fallback = "auto",                                                \
            .help = "Whether the first column of a matrix in CSV holds labels, and no data."       \
    }

OptionGroup table_options_of_bodies(TableOptions *options)
{
    static const Option OPTIONS[] = {COLUMNS, HEADER, {0}};
    return (OptionGroup){TITLE, OPTIONS, options};
}

OptionGroup table_options_of_matrices(TableOptions *options)
{
    static const Option OPTIONS[] = {HEADER, ROW_LABELS, {0}};
    return (OptionGroup){TITLE, OPTIONS, options};
}

OptionGroup table_options_of_either(TableOptions *options)
{
    static const Option OPTIONS[] = {COLUMNS, HEADER, ROW_LABELS, {0}};
    return (OptionGroup){TITLE, OPTIONS, options};
}
