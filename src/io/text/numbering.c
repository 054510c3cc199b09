#include "io/text/numbering.h"

#include "base/sizes.h"
#include "io/text/spelling.h"

#include <math.h>
#include <string.h>

/* A shorter run of numbers often counts up by chance, and is taken for labels only if they are
 * years. */
enum { TELLING_RUN = 3, LEAST_YEAR = 1800 };

static void note_cell(Spelling *spelling, const CellWalk *walk)
{
    double value;
    spelling->count++;
    if (!cells_parse(walk->cell, &value) || isnan(value)) {
        spelling->words += cells_is_word(walk->cell);
        spelling->quoted += walk->is_quoted;
        return;
    }
    const char *digits = walk->cell + (*walk->cell == '-');
    bool is_bare = !digits[strspn(digits, "0123456789")];
    spelling->quoted += walk->is_quoted && !strchr(walk->cell, ',');
    spelling->bare += is_bare;
    size_t mantissa = strcspn(digits, "eEdD");
    spelling->padded +=
        !is_bare && (value == floor(value) || (mantissa > 2 && digits[mantissa - 1] == '0'));
    spelling->follows_word |= spelling->words > 0;
    if (spelling->numbers++ == 0) {
        spelling->first = value;
    } else {
        spelling->skips |= value != spelling->last + 1;
        spelling->falls |= value <= spelling->last;
    }
    spelling->last = value;
}

typedef struct {
    const Dialect *dialect;
    int column;
    Numbering *numbering;
    char last[CELL_BYTES]; /* in that column */
} Survey;

static void note_line(void *context, LineKind kind, const char *line)
{
    Survey *survey = context;
    Numbering *numbering = survey->numbering;
    CellWalk walk = cells_walk(survey->dialect, line);
    while (kind == LINE_CELLS && cells_next(&walk)) {
        if (walk.taken == survey->column) {
            numbering->repeats |= *walk.cell && strcmp(walk.cell, survey->last) == 0;
            memcpy(survey->last, walk.cell, sizeof survey->last);
            note_cell(&numbering->first_column, &walk);
        } else if (walk.taken > survey->column && *walk.cell) {
            note_cell(&numbering->others, &walk);
        }
    }
    numbering->filled = size_max(numbering->filled, walk.filled);
}

Status text_numbering_survey_after(TextReader *reader, const Dialect *dialect, int columns,
                                   Numbering *numbering)
{
    *numbering = (Numbering){0};
    return text_table_sample(reader, dialect, note_line,
                             &(Survey){dialect, columns + 1, numbering, ""});
}

Status text_numbering_survey(TextReader *reader, const Dialect *dialect, Numbering *numbering)
{
    return text_numbering_survey_after(reader, dialect, 0, numbering);
}

bool text_numbering_names_index(const char *name)
{
    if (spelling_is_among(
            name, WORDS("id", "index", "idx", "row", "rows", "label", "name", "#", "rownames"))) {
        return true;
    }
    size_t length = strlen(name);
    return length > 3 && strchr("_ .", name[length - 3]) && spelling_same(name + length - 2, "id");
}

static bool rises(const Spelling *spelling)
{
    return spelling->count > 0 && spelling->bare == spelling->count && !spelling->falls;
}

bool text_numbering_counts(const Spelling *spelling)
{
    return rises(spelling) && !spelling->skips && (spelling->first == 0 || spelling->first == 1);
}

static bool counts_from_zero(const Spelling *spelling)
{
    return text_numbering_counts(spelling) && spelling->first == 0;
}

static bool stands_out_by_quotes(const Spelling *labels, const Spelling *data)
{
    return labels->quoted == labels->count && data->count > 0 && data->quoted == 0;
}

/* Whole numbers that rise, beside data that has none so spelt. */
static bool stands_out(const Spelling *labels, const Spelling *data)
{
    return rises(labels) && data->count > 0 && data->bare == 0 &&
           (labels->count >= TELLING_RUN || data->padded > 0 || counts_from_zero(labels));
}

Verdict text_numbering_judge_column(const Numbering *numbering)
{
    const Spelling *column = &numbering->first_column;
    if (numbering->others.count == 0) {
        return VERDICT_DATA;
    }
    if (column->bare == column->count && stands_out_by_quotes(column, &numbering->others)) {
        return VERDICT_LABELS;
    }
    bool is_index = counts_from_zero(column) && column->count >= TELLING_RUN;
    bool holds_text = column->numbers == 0 && column->count > 1 && numbering->others.numbers > 0;
    return is_index || holds_text || stands_out(column, &numbering->others) ? VERDICT_IN_DOUBT
                                                                            : VERDICT_DATA;
}

typedef struct {
    Dialect dialect;
    bool has_marked_name;
} NameSurvey;

/* "#3" may be a row that was commented out, but "#ff0000" is no number with a mark before it. */
static void note_marked_name(void *context, LineKind kind, const char *line)
{
    NameSurvey *survey = context;
    CellWalk walk = cells_walk(&survey->dialect, line);
    if (kind == LINE_CELLS && cells_next(&walk) && cells_uncomment(walk.cell) > walk.cell) {
        double value;
        survey->has_marked_name |= !cells_parse(cells_uncomment(walk.cell), &value);
    }
}

Status text_numbering_find_names(TextReader *reader, const char *name, TextTable *table)
{
    Dialect *dialect = &table->dialect;
    Numbering rows;
    TRY(text_numbering_survey(reader, dialect, &rows));
    NameSurvey survey = {.dialect = *dialect};
    survey.dialect.has_names = true;
    TRY(text_table_sample(reader, &survey.dialect, note_marked_name, &survey));
    const Spelling *column = &rows.first_column;
    dialect->has_names = survey.has_marked_name || column->words > 0 ||
                         2 * column->numbers <= column->count || strcasestr(name, "name") ||
                         strcasestr(name, "label");
    bool is_whole = column->bare == column->numbers;
    dialect->may_have_names =
        !dialect->has_names && is_whole && *name && !text_numbering_names_index(name);
    table->is_numbered = !*name && !text_table_uses(table, 0) && is_whole && column->numbers > 1 &&
                         !column->follows_word;
    return OK;
}

/* A header's corner, above the rows' labels, is empty or a word. */
typedef struct {
    Spelling names;
    bool has_corner;
    bool corner_is_empty;
} Candidate;

static Candidate read_candidate(const Dialect *dialect, const char *line)
{
    Candidate candidate = {0};
    for (CellWalk walk = cells_walk(dialect, line); cells_next(&walk);) {
        if (walk.filled == 0 || (candidate.names.count == 0 && cells_is_word(walk.cell))) {
            candidate.has_corner = true;
            candidate.corner_is_empty |= walk.filled == 0;
        } else if (*walk.cell) {
            note_cell(&candidate.names, &walk);
        }
    }
    return candidate;
}

static Spelling joined(Spelling a, Spelling b)
{
    return (Spelling){.count = a.count + b.count,
                      .quoted = a.quoted + b.quoted,
                      .bare = a.bare + b.bare,
                      .padded = a.padded + b.padded};
}

static Verdict judge(Candidate candidate, RowKind kind, const Numbering *below)
{
    const Spelling *names = &candidate.names;
    bool lacks_corner = !candidate.has_corner && below->filled == names->count + 1 &&
                        (rises(&below->first_column) || below->first_column.numbers == 0);
    bool has_labels = candidate.has_corner || lacks_corner;
    Spelling data = has_labels ? below->others : joined(below->first_column, below->others);
    if (data.count == 0 || names->count == 0) {
        return VERDICT_DATA;
    }
    if (kind == ROW_BELOW_HEADER || kind == ROW_BELOW_REPEATS) {
        bool is_level =
            candidate.corner_is_empty
                ? below->first_column.numbers + below->first_column.words > 0
                : kind == ROW_BELOW_REPEATS && !candidate.has_corner && names->bare == names->count;
        return is_level ? VERDICT_IN_DOUBT : VERDICT_DATA;
    }
    if (names->bare < names->count) {
        bool is_axis = candidate.corner_is_empty && names->numbers == names->count && !names->falls;
        return is_axis ? VERDICT_IN_DOUBT : VERDICT_DATA;
    }
    if (stands_out_by_quotes(names, &data)) {
        return VERDICT_LABELS;
    }
    if (!counts_from_zero(names)) {
        bool is_run = candidate.has_corner && !names->skips &&
                      (names->count >= TELLING_RUN || names->first > LEAST_YEAR);
        return is_run || candidate.corner_is_empty || (stands_out(names, &data) && names->count > 1)
                   ? VERDICT_IN_DOUBT
                   : VERDICT_DATA;
    }
    bool corner_tells = candidate.corner_is_empty || lacks_corner ||
                        (candidate.has_corner && below->first_column.words == 0);
    bool run_tells = kind == ROW_OF_QUANTITIES && names->count >= TELLING_RUN;
    if (corner_tells || (data.bare == 0 && (run_tells || data.padded > 0))) {
        return VERDICT_LABELS;
    }
    /* pandas spells all of a column alike. */
    bool is_mixed = data.bare > 0 && data.bare < data.count;
    return names->count == 1 && is_mixed ? VERDICT_DATA : VERDICT_IN_DOUBT;
}

Status text_numbering_judge_line(TextReader *reader, const Dialect *dialect, RowKind kind,
                                 Verdict *verdict)
{
    TextPlace start = text_place(reader);
    char *line;
    TRY(text_next(reader, &line));
    Candidate candidate = read_candidate(dialect, line ? line : "");
    bool opens_with_comma = line && *line == ','; /* ",0" also passes for a number */
    Numbering below;
    TRY(text_numbering_survey(reader, dialect, &below));
    *verdict = judge(candidate, kind, &below);
    if (below.first_column.count == 0 && (opens_with_comma || counts_from_zero(&candidate.names))) {
        /* All rows below such a header may have names that open like comments. */
        Dialect named = {dialect->separator, .width = candidate.names.count + 1, .has_names = true};
        TRY(text_numbering_survey(reader, &named, &below));
        bool may_be_header =
            opens_with_comma || candidate.corner_is_empty || below.first_column.count > 0;
        *verdict = may_be_header ? VERDICT_IN_DOUBT : *verdict;
    }
    return text_return(reader, start);
}

Status text_numbering_doubt(void)
{
    return bad_input("may be a row, or a header that numbers the columns; give --header no or "
                     "--header yes");
}
