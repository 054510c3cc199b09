#include "io/matrices/csv_answers.h"

#include "io/matrices/csv_heading.h"
#include "io/matrices/matrix_file.h"

static int *answer_to(TableOptions *options, Question question)
{
    return question == QUESTION_HEADER ? &options->header : &options->row_labels;
}

/* Where the numbers start; -1 if the table is refused, which opening it will report. */
static int64_t find_start(const char *path, const TableOptions *options, CsvHeading *heading)
{
    *heading = (CsvHeading){0};
    TextReader reader;
    Status status = csv_open_text(path, &reader);
    status = status ? status : csv_heading_read(&reader, options, heading);
    int64_t start = status ? -1 : reader.offset;
    text_close(&reader);
    status_free(status);
    return start;
}

typedef struct {
    TableOptions options;
    bool is_refused;
    bool is_changed_by[QUESTIONS];
} Table;

static void try_table(const char *path, TableOptions given, Table *table)
{
    CsvHeading heading;
    int64_t start = find_start(path, &table->options, &heading);
    for (int round = 0; round < QUESTIONS && start < 0; round++) {
        Question asked = heading.asks[QUESTION_HEADER] ? QUESTION_HEADER : QUESTION_LABELS;
        if (heading.asks[asked]) {
            *answer_to(&table->options, asked) = *answer_to(&given, asked);
            start = find_start(path, &table->options, &heading);
        }
    }
    table->is_refused = start < 0;
    int labels = heading.label_columns;
    for (Question question = 0; question < QUESTIONS; question++) {
        TableOptions obeying = table->options;
        *answer_to(&obeying, question) = *answer_to(&given, question);
        table->is_changed_by[question] =
            find_start(path, &obeying, &heading) != start || heading.label_columns != labels;
    }
}

static Status check_answer(Table *tables, const Path *names, int count, Question question)
{
    const char *changed = NULL;
    for (int t = 0; t < count; t++) {
        if (tables[t].is_refused || *answer_to(&tables[t].options, question) != ANSWER_AUTO) {
            return OK;
        }
        changed = tables[t].is_changed_by[question] ? names[t] : changed;
    }
    return changed
               ? bad_input("--%s would change how %s is read, but may be meant for another "
                           "table, as none leaves it in doubt; leave it out, and delete any line "
                           "or column that is no data",
                           question == QUESTION_HEADER ? "header" : "row-labels", changed)
               : OK;
}

static Status share(const TableOptions *given, const Path *names, int count, TableOptions *own)
{
    bool is_table[MOST_TABLES] = {0};
    int found = 0;
    for (int t = 0; t < count; t++) {
        is_table[t] = matrix_file_is_table(names[t]);
        found += is_table[t];
    }
    if (found < 2) {
        return OK;
    }
    Table tables[MOST_TABLES] = {0};
    for (int t = 0; t < count; t++) {
        tables[t].options.holds_vectors = own[t].holds_vectors;
        if (is_table[t]) {
            try_table(names[t], *given, &tables[t]);
        }
        own[t] = tables[t].options;
    }
    TRY(check_answer(tables, names, count, QUESTION_HEADER));
    return check_answer(tables, names, count, QUESTION_LABELS);
}

Status csv_answers_for(World *world, const TableOptions *given, const Path *names, int count,
                       TableOptions *own)
{
    for (int t = 0; t < count; t++) {
        own[t].header = given->header;
        own[t].row_labels = given->row_labels;
    }
    bool has_answer = given->header != ANSWER_AUTO || given->row_labels != ANSWER_AUTO;
    return has_answer ? world_agree(world, share(given, names, count, own)) : OK;
}
