#include "io/market_entry.h"

#include "base/cells.h"
#include "base/decimal.h"
#include "base/quantity.h"

#include <inttypes.h>
#include <math.h>

static Status parse_index(Cells *cells, int column, int64_t most, int32_t *index)
{
    double value;
    TRY(cells_number(cells, column, &value));
    if (!(value >= 1 && value <= (double)most) || value != floor(value)) {
        return bad_input("the %s %.60s is not one of 1 to %" PRId64, column ? "column" : "row",
                         cells->text[column], most);
    }
    *index = (int32_t)value - 1;
    return OK;
}

static Status parse_cells(const MarketHeader *header, int indices, char *line, MatrixEntry *entry)
{
    int count = indices + !header->is_pattern;
    Cells cells;
    TRY(count == 1 ? cells_split_single(line, &cells) : cells_split(line, &cells));
    if (cells.count != count) {
        return bad_input("%d number%s, where an entry has %d%s", cells.count,
                         cells.count == 1 ? "" : "s", count,
                         cells.count < count ? "; the file may be truncated" : "");
    }
    TRY(indices > 0 ? parse_index(&cells, 0, header->rows, &entry->row) : OK);
    TRY(indices > 1 ? parse_index(&cells, 1, header->columns, &entry->column) : OK);
    return header->is_pattern ? OK : cells_number(&cells, indices, &entry->value);
}

static const char *skip_spaces(const char *text)
{
    while (*text == ' ' || *text == '\t') {
        text++;
    }
    return text;
}

static bool take_plain_index(const char **text, int64_t most, int32_t *index)
{
    const char *end = *text;
    uint64_t value = 0;
    int64_t digits = decimal_take_digits(&end, &value);
    *index = (int32_t)(value - 1);
    *text = skip_spaces(end);
    return digits <= DECIMAL_DIGITS && value >= 1 && value <= (uint64_t)most &&
           (*text > end || !*end);
}

/* Digits and a number between spaces, as programs write them, need no search for separators. */
static bool parse_plain(const MarketHeader *header, int indices, const char *line,
                        MatrixEntry *entry)
{
    line = skip_spaces(line);
    return (indices < 1 || take_plain_index(&line, header->rows, &entry->row)) &&
           (indices < 2 || take_plain_index(&line, header->columns, &entry->column)) &&
           (header->is_pattern ? !*line : parse_real(line, &entry->value));
}

Status market_entry_parse(const MarketHeader *header, char *line, MatrixEntry *entry)
{
    int indices = header->is_array ? 0 : header->is_vector ? 1 : 2;
    *entry = (MatrixEntry){.value = 1};
    TRY(parse_plain(header, indices, line, entry) ? OK : parse_cells(header, indices, line, entry));
    if (indices > 1 && header->symmetry == MARKET_SKEW && entry->row == entry->column &&
        entry->value != 0) {
        return bad_input("a skew-symmetric matrix has only zeros on its diagonal");
    }
    return OK;
}
