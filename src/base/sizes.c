#include "base/sizes.h"

#include "base/quantity.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

Range range_overlap(Range a, Range b)
{
    int64_t first = size_max(a.first, b.first);
    return (Range){first, size_max(0, size_min(range_end(a), range_end(b)) - first)};
}

Range range_part(Range whole, int64_t parts, int64_t part)
{
    int64_t shorter = whole.count / parts;
    int64_t longer_parts = whole.count % parts;
    return (Range){whole.first + part * shorter + size_min(part, longer_parts),
                   shorter + (part < longer_parts)};
}

int64_t range_part_holding(Range whole, int64_t parts, int64_t index)
{
    int64_t shorter = whole.count / parts;
    int64_t longer_parts = whole.count % parts;
    int64_t offset = index - whole.first;
    return offset < longer_parts * (shorter + 1) ? offset / (shorter + 1)
                                                 : (offset - longer_parts) / shorter;
}

bool size_is_smooth(int64_t size)
{
    for (int factor = 2; factor <= 5; factor++) {
        while (size % factor == 0) {
            size /= factor;
        }
    }
    return size == 1;
}

Status host_exhausted(double bytes)
{
    return failure("out of host memory while allocating %s", format_bytes(bytes).text);
}

bool window_next_piece(Window whole, int64_t limit, Window *piece)
{
    if (whole.rows.count == 0 || whole.columns.count == 0) {
        return false;
    }
    int64_t row = piece->rows.count ? piece->rows.first : whole.rows.first;
    int64_t column = piece->rows.count ? range_end(piece->columns) : whole.columns.first;
    if (column == range_end(whole.columns)) {
        row += piece->rows.count;
        column = whole.columns.first;
    }
    Range rows = {row, size_max(1, limit / whole.columns.count)};
    *piece = (Window){range_overlap(whole.rows, rows),
                      range_overlap(whole.columns, (Range){column, limit})};
    return piece->rows.count > 0;
}

Status host_allocate(int64_t count, size_t item_bytes, void *pointer)
{
    void *memory = count < 0 ? NULL : calloc((size_t)size_max(count, 1), item_bytes);
    *(void **)pointer = memory;
    return memory ? OK : host_exhausted((double)count * (double)item_bytes);
}

Status host_allocate_large(int64_t count, size_t item_bytes, void *pointer)
{
    const size_t page = (size_t)1 << 21;
    TRY(host_allocate(count, item_bytes, pointer));
    char *memory = *(char **)pointer;
    size_t bytes = (size_t)count * item_bytes;
    size_t skipped = page - (uintptr_t)memory % page;
    if (bytes >= 2 * page) { /* the system may decline */
        (void)madvise(memory + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
    }
    return OK;
}

Status host_reserve(int64_t needed, size_t item_bytes, int64_t *capacity, void *pointer)
{
    if (needed <= *capacity) {
        return OK;
    }
    int64_t grown = size_max(needed, 2 * *capacity);
    bool bytes_fit = (size_t)grown <= SIZE_MAX / item_bytes;
    char *memory = bytes_fit ? realloc(*(void **)pointer, (size_t)grown * item_bytes) : NULL;
    if (!memory) {
        return host_exhausted((double)grown * (double)item_bytes);
    }
    memset(memory + (size_t)*capacity * item_bytes, 0, (size_t)(grown - *capacity) * item_bytes);
    *(void **)pointer = memory;
    *capacity = grown;
    return OK;
}
