#include "io/text/index.h"

#include "comm/slabs.h"

#include <stdlib.h>

enum { BLOCK_BYTES = 1 << 18 };

static Status find_row(TextReader *reader, const Dialect *dialect, bool *is_found)
{
    TextPlace start = text_place(reader);
    for (char *line = ""; line && !*is_found;) {
        TRY(text_next(reader, &line));
        *is_found = line && cells_line_kind(dialect, line) == LINE_CELLS;
    }
    return text_return(reader, start);
}

static Status check_comment(TextReader *reader, const Dialect *dialect, CommentCheck check,
                            const char *line)
{
    Status objection = check.visit(check.context, line);
    bool is_above_row = false;
    Status status = objection ? find_row(reader, dialect, &is_above_row) : OK;
    if (is_above_row) {
        return status_first(status_at(objection, "%s", reader->path), status);
    }
    status_free(objection);
    return status;
}

static Status count_block(TextReader *reader, CommentCheck check, TextIndex *index, int64_t block)
{
    int64_t start = index->start + block * BLOCK_BYTES;
    LineCounts *counts = &index->blocks[block].before;
    LineCounts *empty = index->blocks[block].empty;
    TRY(text_advance(reader, start));
    while (reader->offset < start + BLOCK_BYTES) {
        char *line;
        TRY(text_next(reader, &line));
        if (!line) {
            break;
        }
        LineKind kind = cells_line_kind(&index->dialect, line);
        if (kind == LINE_COMMENT && check.visit) {
            TRY(check_comment(reader, &index->dialect, check, line));
        }
        counts->lines++;
        counts->rows += kind == LINE_CELLS;
        if (kind <= LINE_HOLLOW && empty[kind].lines == 0) {
            empty[kind] = *counts;
        }
    }
    return OK;
}

static Slabs shares_of(const World *world, const TextIndex *index)
{
    return (Slabs){index->count, 1, world->size, NULL};
}

/* Leaves in each of this rank's blocks its own counts, not yet those before it. */
static Status count_share(const World *world, TextReader *reader, CommentCheck check,
                          TextIndex *index)
{
    index->start = reader->offset;
    index->count = size_divide_up(reader->bytes - index->start, BLOCK_BYTES);
    TRY(ALLOCATE(index->blocks, index->count + 1));

    Range share = slabs_elements(shares_of(world, index), world->rank);
    for (int64_t block = share.first; block < range_end(share); block++) {
        TRY(count_block(reader, check, index, block));
    }
    return OK;
}

static LineCounts sum_of(LineCounts a, LineCounts b)
{
    return (LineCounts){a.rows + b.rows, a.lines + b.lines};
}

Status text_index_make(World *world, TextReader *reader, const Dialect *dialect, CommentCheck check,
                       TextIndex *index)
{
    index->dialect = *dialect;
    LineCounts before = {0, reader->line};
    TRY(world_agree(world, count_share(world, reader, check, index)));
    TRY(slabs_all_gather(world, shares_of(world, index), index->blocks, sizeof(TextBlock)));
    for (TextBlock *block = index->blocks; block <= index->blocks + index->count; block++) {
        LineCounts own = block->before;
        block->before = before;
        before = sum_of(before, own);
        for (int kind = 0; kind < EMPTY_KINDS; kind++) {
            if (block->empty[kind].lines > 0 && index->empty[kind].lines == 0) {
                index->empty[kind] = sum_of(block->before, block->empty[kind]);
            }
        }
    }
    index->rows = index->blocks[index->count].before.rows;
    return OK;
}

void text_index_free(TextIndex *index)
{
    free(index->blocks);
    *index = (TextIndex){0};
}

Status text_index_read(const TextIndex *index, TextReader *reader, Range rows, TextRowVisit *visit,
                       void *context)
{
    if (rows.count == 0) {
        return OK;
    }
    int64_t block = 0;
    while (index->blocks[block + 1].before.rows <= rows.first) {
        block++;
    }
    TRY(text_seek(reader, index->start + block * BLOCK_BYTES));
    reader->line = index->blocks[block].before.lines;

    for (int64_t row = index->blocks[block].before.rows; row < range_end(rows);) {
        char *line;
        TRY(text_next(reader, &line));
        if (!line) {
            return bad_input("%s: the file shrank while it was read", reader->path);
        }
        if (cells_line_kind(&index->dialect, line) != LINE_CELLS) {
            continue;
        }
        if (row >= rows.first) {
            TRY(text_at_line(reader, visit(context, row, line)));
        }
        row++;
    }
    return OK;
}
