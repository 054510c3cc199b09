#include "io/matrices/market_header.h"

#include "io/matrices/matrix_file.h"
#include "io/options/option.h"
#include "io/text/spelling.h"

#include <inttypes.h>

static const char BANNER_GAPS[] = " \t,;\"" NO_BREAK_SPACE;

static Status next_word(char **rest, const char *what, const char *const *choices, int *choice)
{
    const char *word = strtok_r(NULL, BANNER_GAPS, rest);
    Option option = {.type = OPTION_CHOICE, .choices = choices};
    return word ? status_at(option_parse(&option, word, choice), "the banner's %s", what)
                : bad_input("the banner lacks its %s", what);
}

static Status parse_banner(char *line, MarketHeader *header)
{
    static const char *const OBJECTS[] = {"matrix", "vector", NULL};
    static const char *const LAYOUTS[] = {"coordinate", "array", NULL};
    static const char *const FIELDS[] = {"pattern", "complex",          "real", "double",
                                         "integer", "unsigned-integer", NULL};
    static const char *const SYMMETRIES[] = {"general", "symmetric", "skew-symmetric", "hermitian",
                                             NULL};
    char *rest;
    strtok_r(strcasestr(line, "MatrixMarket"), BANNER_GAPS, &rest);
    int object = 0;
    int layout = 0;
    int field = 0;
    int symmetry = 0;
    TRY(next_word(&rest, "object", OBJECTS, &object));
    TRY(next_word(&rest, "format", LAYOUTS, &layout));
    TRY(next_word(&rest, "field", FIELDS, &field));
    if (strcmp(FIELDS[field], "complex") == 0) {
        return matrix_file_complex();
    }
    TRY(next_word(&rest, "symmetry", SYMMETRIES, &symmetry));
    *header = (MarketHeader){.is_vector = object == 1,
                             .is_array = layout == 1,
                             .is_pattern = field == 0,
                             .symmetry = symmetry > MARKET_SKEW ? MARKET_SYMMETRIC : symmetry};
    return header->is_array && header->is_pattern ? bad_input("an array cannot be a pattern") : OK;
}

/* A spreadsheet may have saved the file. */
static Dialect find_dialect(const char *sizes)
{
    const char *separator = sizes + strcspn(sizes, ";,#");
    return (Dialect){.separator = (char)(*separator && *separator != '#' ? *separator : BLANKS)};
}

static Status read_sizes(const char *line, const MarketHeader *header, int count, int64_t sizes[3])
{
    Outline outline = cells_outline(&header->dialect, line);
    if (outline.filled != count || outline.fault) {
        return bad_input("the sizes should be %s%s", header->is_vector ? "rows" : "rows, columns",
                         header->is_array ? "" : ", entries");
    }
    CellWalk walk = cells_walk(&header->dialect, line);
    for (int c = 0; c < count && cells_next(&walk); c++) {
        double size;
        TRY(cells_number(&walk, &size));
        if (!(size >= 0 && size <= 0x1p53) || size != floor(size)) {
            return bad_input("'%.60s' is not a size", walk.cell);
        }
        sizes[c] = (int64_t)size;
    }
    return OK;
}

static Status parse_sizes(const char *line, MarketHeader *header)
{
    int count = 1 + !header->is_vector + !header->is_array;
    int64_t sizes[3] = {0};
    header->dialect = find_dialect(line);
    TRY(read_sizes(line, header, count, sizes));
    header->rows = sizes[0];
    header->columns = header->is_vector ? 1 : sizes[1];
    header->entries = sizes[count - 1];
    if (header->symmetry != MARKET_GENERAL && header->rows != header->columns) {
        return bad_input("a symmetric matrix must be square, not %" PRId64 "x%" PRId64,
                         header->rows, header->columns);
    }
    if (header->is_array && (double)header->rows * (double)header->columns <= 0x1p60) {
        int64_t diagonal = header->symmetry == MARKET_SKEW ? -header->rows : header->rows;
        header->entries = header->rows * header->columns;
        header->entries = header->symmetry ? (header->entries + diagonal) / 2 : header->entries;
    }
    return OK;
}

Status market_header_read(TextReader *reader, MarketHeader *header)
{
    char *line;
    do {
        TRY(text_next(reader, &line));
    } while (line && !strcasestr(line, "%MatrixMarket") && reader->offset < TEXT_LINE_LIMIT);
    if (!line || !strcasestr(line, "%MatrixMarket")) {
        return bad_input("%s: has no %%%%MatrixMarket banner; no other format may be gzipped",
                         reader->path);
    }
    TRY(text_at_line(reader, parse_banner(line, header)));

    do {
        TRY(text_next(reader, &line));
    } while (line && cells_line_kind(&(Dialect){.separator = BLANKS}, line) != LINE_CELLS);
    if (!line) {
        return bad_input("%s: is truncated: it ends before its sizes", reader->path);
    }
    return text_at_line(reader, parse_sizes(line, header));
}
