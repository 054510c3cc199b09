/* Option tables written out: as a run file, as help, and as the reference page. */
#include "io/options/options.h"

#include <string.h>

enum { HELP_INDENT = 6, HELP_WIDTH = 80 };

Status options_write(const Options *options, bool with_launch, FILE *out)
{
    for (int g = 0; g < OPTION_GROUP_LIMIT && options->groups[g].table; g++) {
        const OptionGroup *group = &options->groups[g];
        if (with_launch) {
            fprintf(out, "\n# %s\n", group->title);
        }
        for (const Option *option = group->table; option->name; option++) {
            if (option_is_set(option, group->settings) && (with_launch || !option->of_launch)) {
                fprintf(out, "%s%s = ", option->of_launch ? "# " : "", option->name);
                TRY(option_write(option, group->settings, out));
                fputc('\n', out);
            }
        }
    }
    return OK;
}

static void print_wrapped(const char *text, FILE *out)
{
    while (*text) {
        int length = (int)strlen(text);
        if (length > HELP_WIDTH - HELP_INDENT) {
            const char *space = memrchr(text, ' ', HELP_WIDTH - HELP_INDENT + 1);
            length = space ? (int)(space - text) : length;
        }
        fprintf(out, "%*s%.*s\n", HELP_INDENT, "", length, text);
        text += length + (text[length] == ' ');
    }
}

void options_print_help(const OptionGroup *group, FILE *out)
{
    fprintf(out, "\n%s:\n", group->title);
    for (const Option *option = group->table; option->name; option++) {
        char value[256];
        option_describe_value(option, "|", value, sizeof value);
        fprintf(out, "  --%s%s%s", option->name, *value ? " " : "", value);
        if (option->fallback) {
            fprintf(out, "  (default: %s)", option->fallback);
        }
        fputc('\n', out);
        print_wrapped(option->help, out);
    }
}

void options_print_markdown(const OptionGroup *group, FILE *out)
{
    fprintf(out, "\n### %s\n\n| Option | Value | Default | Meaning |\n|---|---|---|---|\n",
            group->title);
    for (const Option *option = group->table; option->name; option++) {
        char value[256];
        option_describe_value(option, ", ", value, sizeof value);
        fprintf(out, "| `--%s` | %s | %s | %s |\n", option->name, value,
                option->fallback ? option->fallback : "", option->help);
    }
}
