/* The separator is the one that yields the most numbers. Tabs, single spaces and blanks mostly
 * yield the same, and differ only where a cell is empty or holds a space, so they get a closer
 * look. */
#include "io/text/separator.h"

#include "base/sizes.h"
#include "io/text/table.h"

#include <string.h>

typedef struct {
    Dialect dialect;
    int64_t numbers;
    int64_t others;
    RowShape shape;
    int64_t lead;      /* of that shape over all others */
    bool has_fraction; /* that would be no whole number after a separating comma */
} Trial;

/* As "1,05", "-0,5" and "3,141592653589793" do. */
static bool shows_decimal_comma(const char *line)
{
    enum { LONG_FRACTION = 14 };
    const char *comma = strchr(line, ',');
    size_t digits = comma ? strspn(comma + 1, "0123456789") : 0;
    return (digits > 1 && comma[1] == '0') || digits >= LONG_FRACTION ||
           (digits > 0 && strstr(line, "-0,"));
}

/* The shape comes from a majority vote, in which the later of two equals wins. */
static void try_line(void *context, LineKind kind, const char *line)
{
    Trial *trial = context;
    Outline outline = kind == LINE_CELLS ? cells_outline(&trial->dialect, line) : (Outline){0};
    trial->numbers += outline.numbers;
    trial->others += outline.slips + outline.words;
    if (outline.numbers == 0) {
        return;
    }
    trial->has_fraction |= shows_decimal_comma(line);
    if (outline.cells == trial->shape.cells) {
        trial->shape.filled = size_max(trial->shape.filled, outline.filled);
        trial->lead++;
    } else if (trial->lead <= 1) {
        trial->shape = (RowShape){outline.cells, outline.filled};
        trial->lead = 1;
    } else {
        trial->lead--;
    }
}

static Status try_separator(TextReader *reader, char separator, Trial *trial)
{
    *trial = (Trial){.dialect = {.separator = separator, .has_names = true}};
    return text_table_sample(reader, &trial->dialect, try_line, trial);
}

/* Commas cut a single column with decimal commas into twice the numbers. Blanks also find
 * those in "| HD 12 | 0.5 |", but leave each separator as a word. */
static bool is_better(const Trial *trial, const Trial *best)
{
    if (best->shape.cells == 1 && best->has_fraction && 2 * best->numbers >= trial->numbers &&
        trial->dialect.separator == ',') {
        return false;
    }
    if (best->dialect.separator == BLANKS && trial->shape.cells > 2 &&
        2 * trial->numbers > best->numbers && best->others - trial->others > best->numbers / 2) {
        return true;
    }
    return trial->numbers != best->numbers ? trial->numbers > best->numbers
                                           : trial->others < best->others && trial->shape.cells > 1;
}

static const Dialect AT_TABS = {.separator = '\t', .has_names = true};
static const Dialect AT_BLANKS = {.separator = BLANKS, .has_names = true};

/* A line, as tabs cut it. */
typedef struct {
    int64_t cells;
    int64_t pieces; /* as blanks cut it */
    uint64_t gaps;  /* a bit for each empty cell before the last filled one */
    bool ends_empty;
    bool is_crowded; /* a cell holds several numbers */
} Tabbed;

static Tabbed cut_at_tabs(const char *line)
{
    Tabbed tabbed = {.pieces = cells_outline(&AT_BLANKS, line).cells};
    uint64_t empties = 0;
    CellWalk walk = cells_walk(&AT_TABS, line);
    while (cells_next(&walk)) {
        empties |= (uint64_t) !*walk.cell << (walk.taken % 64);
        tabbed.gaps = *walk.cell ? empties : tabbed.gaps;
        tabbed.is_crowded |= !walk.is_quoted && strchr(walk.cell, ' ') &&
                             cells_outline(&AT_BLANKS, walk.cell).numbers > 1;
    }
    tabbed.cells = walk.taken;
    tabbed.ends_empty = walk.filled < walk.taken;
    return tabbed;
}

typedef struct {
    Tabbed header; /* the last line with tabs above the rows */
    Tabbed first;
    int64_t rows;
    int64_t crowded; /* rows with such a cell, and no empty one */
    bool has_gaps;
    bool gaps_differ;
    bool cells_differ;
    bool pieces_differ;
} TabSurvey;

static void survey_line(void *context, LineKind kind, const char *line)
{
    TabSurvey *survey = context;
    if (kind != LINE_CELLS && (kind != LINE_COMMENT || survey->rows > 0)) {
        return;
    }
    Tabbed tabbed = cut_at_tabs(kind == LINE_COMMENT ? cells_uncomment(line) : line);
    Outline outline = cells_outline(&AT_BLANKS, line);
    if (kind == LINE_COMMENT ||
        (survey->rows == 0 && outline.numbers <= size_min(outline.words, 2))) {
        survey->header = tabbed.cells > 1 ? tabbed : survey->header;
        return;
    }
    survey->first = survey->rows++ == 0 ? tabbed : survey->first;
    survey->crowded += tabbed.is_crowded && !tabbed.gaps && !tabbed.ends_empty;
    survey->has_gaps |= tabbed.gaps != 0;
    survey->gaps_differ |= tabbed.gaps != survey->first.gaps;
    survey->cells_differ |= tabbed.cells != survey->first.cells;
    survey->pieces_differ |= tabbed.pieces != survey->first.pieces;
}

/* Whether the tabs only lay the table out. R's header has no cell above the rows' labels. */
static bool tabs_are_blanks(const TabSurvey *survey, bool tabs_may_align)
{
    if (survey->rows == 0 || survey->pieces_differ) {
        return false;
    }
    if (survey->cells_differ) {
        return survey->has_gaps || survey->crowded > 0;
    }
    if (!survey->has_gaps) {
        return survey->crowded == survey->rows;
    }
    const Tabbed *header = &survey->header;
    if (header->cells == 0) {
        return tabs_may_align && !survey->gaps_differ;
    }
    return header->cells != survey->first.cells &&
           (header->gaps || header->cells + 1 != survey->first.cells);
}

static const Dialect AT_SPACES = {.separator = ' ', .has_names = true};

/* pandas, R and Python's csv module put one space between cells, and leave a missing one empty. */
typedef struct {
    Outline header;
    int64_t rows;
    bool has_gaps;
    bool is_uneven;
} SpaceSurvey;

static void survey_spaces(void *context, LineKind kind, const char *line)
{
    SpaceSurvey *survey = context;
    if (kind != LINE_CELLS) {
        return;
    }
    Outline outline = cells_outline(&AT_SPACES, line);
    int64_t empty = outline.cells - outline.numbers - outline.slips - outline.words;
    if (survey->rows == 0 && outline.numbers < size_min(outline.words, 3)) {
        survey->header = outline;
        survey->is_uneven = empty > size_min(outline.empty_first, 1);
        return;
    }
    bool lacks_corner = survey->header.opens_quoted && outline.opens_quoted;
    int64_t extra = outline.cells - survey->header.cells;
    survey->rows++;
    survey->has_gaps |= empty > outline.empty_first;
    survey->is_uneven |= extra != 0 && !(extra == 1 && lacks_corner);
}

static Status prefer_spaces(TextReader *reader, Trial *blanks)
{
    SpaceSurvey survey = {0};
    TRY(text_table_sample(reader, &AT_SPACES, survey_spaces, &survey));
    return survey.has_gaps && !survey.is_uneven ? try_separator(reader, ' ', blanks) : OK;
}

static Status prefer_tabs(TextReader *reader, bool tabs_may_align, Trial *blanks)
{
    Trial tabs;
    TRY(try_separator(reader, '\t', &tabs));
    if (tabs.shape.cells < 2 || 2 * tabs.numbers < blanks->numbers) {
        return prefer_spaces(reader, blanks);
    }
    TabSurvey survey = {0};
    TRY(text_table_sample(reader, &AT_TABS, survey_line, &survey));
    *blanks = tabs_are_blanks(&survey, tabs_may_align) ? *blanks : tabs;
    return OK;
}

Status text_separator_find(TextReader *reader, bool tabs_may_align, char *separator,
                           RowShape *shape)
{
    Trial best;
    TRY(try_separator(reader, BLANKS, &best));
    for (const char *other = ";,|"; *other; other++) {
        Trial trial;
        TRY(try_separator(reader, *other, &trial));
        best = is_better(&trial, &best) ? trial : best;
    }
    TRY(best.dialect.separator == BLANKS ? prefer_tabs(reader, tabs_may_align, &best) : OK);
    *separator = best.dialect.separator;
    *shape = best.shape;
    return OK;
}
