#include "base/options.h"

#include "base/sizes.h"
#include "base/spelling.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

typedef enum { FROM_DEFAULT, FROM_RUN_FILE, FROM_COMMAND_LINE } Origin;

typedef struct {
    const Option *option;
    void *settings;
    Origin origin;
} Entry;

typedef struct {
    Entry *entries;
    int64_t count;
    int64_t capacity;
    bool takes_run_file;
    bool saw_key;
    const char *run_file;
} Parser;

static Status set_defaults(Parser *parser, const OptionGroup *group)
{
    for (const Option *option = group->table; option && option->name; option++) {
        TRY(RESERVE(parser->entries, parser->capacity, parser->count + 1));
        parser->entries[parser->count++] = (Entry){option, group->settings, FROM_DEFAULT};
        option_clear(option, group->settings);
        if (option->fallback) {
            TRY(option_parse(option, option->fallback, group->settings));
        }
    }
    return OK;
}

static Status find(const Parser *parser, const char *name, Origin origin, Entry **found)
{
    Suggestion suggestion = {.typed = name};
    for (int64_t e = 0; e < parser->count; e++) {
        if (spelling_same(name, parser->entries[e].option->name)) {
            *found = &parser->entries[e];
            return OK;
        }
        suggestion_offer(&suggestion, parser->entries[e].option->name);
    }
    if (origin == FROM_RUN_FILE) {
        return bad_input("unknown key '%s'; did you mean '%s'?", name, suggestion.nearest);
    }
    if (parser->takes_run_file) {
        suggestion_offer(&suggestion, "config");
    }
    return bad_input("unknown option '--%s'; did you mean '--%s'?", name, suggestion.nearest);
}

/* The command line is read first, so that a run file's values give way to it. They are still
 * checked, in scratch space. */
static Status assign(Parser *parser, Entry *entry, const char *text, Origin origin)
{
    const Option *option = entry->option;
    const char *dashes = origin == FROM_COMMAND_LINE ? "--" : "";
    Entry *rival = NULL;
    if (option->rival) {
        TRY(find(parser, option->rival, origin, &rival));
    }
    if (rival && rival->origin == origin) {
        return bad_input("give %s%s or %s%s, not both", dashes, option->rival, dashes,
                         option->name);
    }
    if (origin == FROM_RUN_FILE && entry->origin == origin) {
        return bad_input("%s is given twice", option->name);
    }

    Option target = *option;
    void *settings = entry->settings;
    RealList scratch; /* the largest kind of value */
    if (entry->origin > origin || (rival && rival->origin > origin)) {
        target.offset = 0;
        settings = &scratch;
    } else {
        entry->origin = origin;
    }
    return status_at(option_parse(&target, text, settings), "%s%s", dashes, option->name);
}

/* Strips the quotes, or else the comment, from what follows the `=`. */
static Status clean_value(char *text, char **value)
{
    *value = text = text_trim(text);
    if (*text == '"' || *text == '\'') {
        char *rest = text_unquote(text);
        if (!rest) {
            return bad_input("a quote is never closed");
        }
        rest = text_trim(rest);
        return *rest && !strchr("#;", *rest) ? bad_input("text follows a closing quote") : OK;
    }
    for (char *c = text; *c; c++) {
        if (strchr("#;", *c) && (c == text || c[-1] == ' ' || c[-1] == '\t')) {
            *c = '\0';
            break;
        }
    }
    text_trim(text);
    return OK;
}

static Status read_run_line(Parser *parser, char *line)
{
    line = text_trim(line);
    if (!*line || strchr("#;", *line) || (*line == '[' && strchr(line, ']'))) {
        return OK;
    }
    char *equals = strpbrk(line, "=:");
    if (!equals) {
        return bad_input("expected 'key = value', not '%.60s'", line);
    }
    *equals = '\0';
    parser->saw_key = true;

    Entry *entry;
    char *value;
    TRY(find(parser, text_trim(line), FROM_RUN_FILE, &entry));
    TRY(clean_value(equals + 1, &value));
    Path path;
    if (entry->option->type == OPTION_PATH && *value) {
        TRY(path_beside(parser->run_file, value, path));
        value = path;
    }
    return assign(parser, entry, value, FROM_RUN_FILE);
}

static Status read_run_file(Parser *parser)
{
    TextReader reader;
    Status status = text_open(parser->run_file, &reader);
    for (char *line = ""; !status && line;) {
        status = text_next(&reader, &line);
        if (!status && line) {
            status = text_at_line(&reader, read_run_line(parser, line));
        }
    }
    /* A file that opens but has not one key is more likely the data than a run file. */
    bool looks_like_data = reader.file && !parser->saw_key;
    text_close(&reader);
    return looks_like_data ? status_at(status, "not a run file (data goes after --input)") : status;
}

static Status set_operand(const char *argument, const char **operand)
{
    if (*operand) {
        return bad_input("unexpected argument '%s' after '%s'", argument, *operand);
    }
    *operand = argument;
    return OK;
}

/* Reads `--name`, `--name=value` or `--name value` at argv[*at], and moves past it. */
static Status read_option(Parser *parser, int argc, char **argv, int *at)
{
    const char *argument = argv[(*at)++];
    const char *equals = strchr(argument, '=');
    const char *value = equals ? equals + 1 : NULL;
    char name[128];
    argument += strspn(argument, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(argument, "="), argument);

    Entry *entry = NULL;
    if (!parser->takes_run_file || !spelling_same(name, "config")) {
        TRY(find(parser, name, FROM_COMMAND_LINE, &entry));
    }
    if (!value && entry && entry->option->type == OPTION_FLAG) {
        value = "true";
    }
    if (!value) {
        if (*at == argc || strncmp(argv[*at], "--", 2) == 0) {
            return bad_input("--%s: needs a value", name);
        }
        value = argv[(*at)++];
    }
    return entry ? assign(parser, entry, value, FROM_COMMAND_LINE)
                 : set_operand(value, &parser->run_file);
}

static Status parse(Parser *parser, const Options *options, int argc, char **argv,
                    const char **operand)
{
    for (int g = 0; g < OPTION_GROUP_LIMIT; g++) {
        TRY(set_defaults(parser, &options->groups[g]));
    }
    for (int at = 0; at < argc;) {
        if (argv[at][0] == '-') {
            TRY(read_option(parser, argc, argv, &at));
        } else if (parser->takes_run_file && at > 0) {
            return bad_input("unexpected argument '%s'; a run file comes first, or after --config",
                             argv[at]);
        } else {
            TRY(set_operand(argv[at++], parser->takes_run_file ? &parser->run_file : operand));
        }
    }
    return parser->run_file ? read_run_file(parser) : OK;
}

Status options_parse(const Options *options, int argc, char **argv, const char **operand)
{
    Parser parser = {.takes_run_file = options->takes_run_file};
    *operand = NULL;
    Status status = parse(&parser, options, argc, argv, operand);
    free(parser.entries);
    return status;
}
