#include "io/matrices/market_entry.h"

#include "base/decimal.h"
#include "base/quantity.h"

#include <inttypes.h>
#include <math.h>

static Status parse_index(const CellWalk *walk, int64_t most, int64_t *index)
{
    double value;
    TRY(cells_number(walk, &value));
    if (!(value >= 1 && value <= (double)most) || value != floor(value)) {
        return bad_input("the %s %.60s is not one of 1 to %" PRId64,
                         walk->taken == 1 ? "row" : "column", walk->cell, most);
    }
    *index = (int64_t)value - 1;
    return OK;
}

static Status parse_cells(const MarketHeader *header, int indices, const char *line,
                          MatrixEntry *entry)
{
    int count = indices + !header->is_pattern;
    Status status = OK;
    CellWalk walk = cells_walk(&header->dialect, line);
    while (cells_next(&walk)) {
        if (!status && walk.taken <= count) {
            status = walk.taken > indices ? cells_number(&walk, &entry->value)
                     : walk.taken == 1    ? parse_index(&walk, header->rows, &entry->row)
                                          : parse_index(&walk, header->columns, &entry->column);
        }
    }
    if (walk.fault || walk.filled == count) {
        return status_first(cells_check(&walk), status);
    }
    status_free(status);
    return bad_input("%" PRId64 " number%s, where an entry has %d%s", walk.filled,
                     walk.filled == 1 ? "" : "s", count,
                     walk.filled < count ? "; the file may be truncated" : "");
}

static const char *skip_spaces(const char *text)
{
    while (*text == ' ' || *text == '\t') {
        text++;
    }
    return text;
}

static bool take_plain_index(const char **text, int64_t most, int64_t *index)
{
    const char *end = *text;
    uint64_t value = 0;
    int64_t digits = decimal_take_digits(&end, &value);
    *index = (int64_t)(value - 1);
    *text = skip_spaces(end);
    return digits <= DECIMAL_DIGITS && value >= 1 && value <= (uint64_t)most &&
           (*text > end || !*end);
}

/* Digits and a number between spaces, as programs write them, need no walk along cells. */
static bool parse_plain(const MarketHeader *header, int indices, const char *line,
                        MatrixEntry *entry)
{
    line = skip_spaces(line);
    return (indices < 1 || take_plain_index(&line, header->rows, &entry->row)) &&
           (indices < 2 || take_plain_index(&line, header->columns, &entry->column)) &&
           (header->is_pattern ? !*line : parse_real(line, &entry->value));
}

Status market_entry_parse(const MarketHeader *header, const char *line, MatrixEntry *entry)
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
