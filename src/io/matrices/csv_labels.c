#include "io/matrices/csv_labels.h"

#include "base/sizes.h"
#include "io/text/spelling.h"

#include <string.h>

/* pandas calls a column "Unnamed: 0" if it read one without a name. */
static void read_names(const Dialect *dialect, const char *text, LineAbove *above)
{
    static const char UNNAMED[] = "Unnamed: ";
    char last[CELL_BYTES] = "";
    for (CellWalk walk = cells_walk(dialect, text); cells_next(&walk);) {
        int64_t column = walk.taken - 1;
        above->unnamed += above->unnamed == column &&
                          (!*walk.cell || strncmp(walk.cell, UNNAMED, strlen(UNNAMED)) == 0);
        bool names_index = text_numbering_names_index(walk.cell);
        above->last_index = names_index ? (int)column : above->last_index;
        if (column < MOST_LEVELS) {
            above->names_index[column] = names_index;
        }
        above->names_entries |=
            walk.taken + 1 == above->outline.filled && column == above->unnamed + 1 &&
            spelling_is_among(last, WORDS("row", "rows", "row_index", "r", "i")) &&
            spelling_is_among(walk.cell,
                              WORDS("col", "cols", "column", "columns", "col_index", "c", "j"));
        above->ends_in_summary |= walk.taken == above->outline.filled &&
                                  column >= above->unnamed + 2 &&
                                  text_table_names_summary(walk.cell);
        above->repeats |= cells_is_word(walk.cell) && strcmp(walk.cell, last) == 0;
        bool is_as_long = strlen(walk.cell) == strlen(last);
        if (column > 0 && *walk.cell) {
            above->first_differs = column == 1 ? !is_as_long : above->first_differs && is_as_long;
        }
        memcpy(last, walk.cell, sizeof last);
    }
    above->first_differs &= above->outline.filled > 3;
}

LineAbove csv_line_above(const Dialect *dialect, const char *text, int64_t line, bool is_comment)
{
    LineAbove above = {line, cells_outline(dialect, text), is_comment,
                       .is_one_word = !strpbrk(text, " ,")};
    read_names(dialect, text, &above);
    return above;
}

bool csv_header_fits(const LineAbove *above, Outline row)
{
    Outline header = above->outline;
    return above->line > 0 && header.filled <= row.cells && header.cells >= row.filled &&
           2 * header.filled > row.filled;
}

bool csv_header_is_short(const LineAbove *above, Outline row)
{
    return above->line > 0 && !above->is_comment && above->outline.cells + 1 == row.filled;
}

/* A title may be one cell short by chance, so the labels must show themselves. */
static Verdict judge_below_short(const LineAbove *above, const Numbering *rows)
{
    const Spelling *first = &rows->first_column;
    bool is_quoted = above->outline.opens_quoted && first->quoted == first->count;
    if (above->is_sure || is_quoted || first->words == first->count) {
        return VERDICT_LABELS;
    }
    bool is_set_off = above->outline.opens_blank || rows->others.bare == 0;
    bool counts = text_numbering_counts(first) && first->count > 1;
    if (counts && is_set_off) {
        return VERDICT_LABELS;
    }
    return counts || (is_set_off && first->bare == first->count)
               ? VERDICT_IN_DOUBT
               : text_numbering_judge_column(rows);
}

static bool holds_names(const Spelling *column)
{
    return column->numbers == 0 && (column->words > 0 || column->count == 0);
}

/* An index may have any name, so whole numbers are in doubt wherever something sets them off. */
static Verdict judge_below_header(const LineAbove *above, const Numbering *rows)
{
    const Spelling *first = &rows->first_column;
    bool counts = text_numbering_counts(first);
    if (holds_names(first) || (above->names_index[0] && (counts || first->words > 0))) {
        return VERDICT_LABELS;
    }
    Verdict verdict = text_numbering_judge_column(rows);
    bool may_be_index =
        first->bare == first->count && first->count > 1 && !rows->repeats &&
        rows->others.count > 0 &&
        ((counts && first->count > 2) || rows->others.bare == 0 || above->first_differs);
    return above->names_index[0] || (may_be_index && verdict == VERDICT_DATA) ? VERDICT_IN_DOUBT
                                                                              : verdict;
}

/* Of the column after some labels. If those repeat, they may be one level of several. */
static Verdict judge_next_level(bool names_index, bool labels_repeat, const Numbering *rows)
{
    const Spelling *column = &rows->first_column;
    if (rows->others.numbers == 0) {
        return VERDICT_DATA;
    }
    if (column->words == column->count || (names_index && text_numbering_counts(column))) {
        return VERDICT_LABELS;
    }
    return column->bare == column->count && (names_index || labels_repeat) ? VERDICT_IN_DOUBT
                                                                           : VERDICT_DATA;
}

/* Adds the columns that are labels too, and those in doubt if the user says so. */
static Status add_levels(TextReader *reader, const Dialect *dialect, const LineAbove *above,
                         int answer, CsvLabels *labels)
{
    Numbering rows;
    TRY(text_numbering_survey(reader, dialect, &rows));
    for (bool repeats = rows.repeats && above->unnamed == 0; labels->columns < MOST_LEVELS;
         labels->columns++) {
        TRY(text_numbering_survey_after(reader, dialect, labels->columns, &rows));
        Verdict verdict = judge_next_level(above->names_index[labels->columns], repeats, &rows);
        labels->is_in_doubt |= verdict == VERDICT_IN_DOUBT;
        if (verdict == VERDICT_DATA || (verdict == VERDICT_IN_DOUBT && answer != ANSWER_YES)) {
            break;
        }
        repeats &= rows.repeats;
    }
    return OK;
}

/* Only the first columns can be skipped as labels. */
static Status check_late_index(TextReader *reader, const Dialect *dialect, int column, int answer,
                               CsvLabels *labels)
{
    Numbering rows;
    TRY(text_numbering_survey_after(reader, dialect, column, &rows));
    if (!text_numbering_counts(&rows.first_column)) {
        return OK;
    }
    labels->is_in_doubt = true;
    return answer == ANSWER_NO ? OK
                               : bad_input("%s: column %d seems to number the rows; delete it, or "
                                           "if it is data give --row-labels no",
                                           reader->path, column + 1);
}

/* pandas and R's write.csv leave the corner of a header empty, above each column of labels. */
Status csv_count_labels(TextReader *reader, const Dialect *dialect, const LineAbove *above,
                        Outline row, const TableOptions *options, CsvLabels *labels)
{
    int answer = options->row_labels;
    Numbering rows;
    TRY(text_numbering_survey(reader, dialect, &rows));
    bool fits = csv_header_fits(above, row);
    Verdict verdict = fits && above->unnamed > 0        ? VERDICT_LABELS
                      : row.cells == 1                  ? VERDICT_DATA
                      : fits                            ? judge_below_header(above, &rows)
                      : csv_header_is_short(above, row) ? judge_below_short(above, &rows)
                                                        : text_numbering_judge_column(&rows);
    if (verdict == VERDICT_DATA && options->holds_vectors && row.filled > 1 &&
        rows.first_column.count > 1 && text_numbering_counts(&rows.first_column)) {
        verdict = VERDICT_IN_DOUBT;
    }
    *labels = (CsvLabels){.is_in_doubt = verdict == VERDICT_IN_DOUBT};
    if (verdict == VERDICT_LABELS || (answer == ANSWER_YES && row.cells > 1)) {
        labels->columns = fits ? (int)size_max(1, size_min(above->unnamed, CELL_LIMIT)) : 1;
        TRY(fits ? add_levels(reader, dialect, above, answer, labels) : OK);
    }
    if (labels->is_in_doubt && answer == ANSWER_AUTO) {
        return bad_input(
            "%s: column %d may be data, or may label the rows; give --row-labels no or "
            "--row-labels yes",
            reader->path, labels->columns + 1);
    }
    if (fits && above->last_index > 0 && above->last_index >= labels->columns) {
        TRY(check_late_index(reader, dialect, above->last_index, answer, labels));
    }
    labels->columns = answer == ANSWER_NO && !labels->is_in_doubt ? 0 : labels->columns;
    return OK;
}
