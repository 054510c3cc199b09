/* The entries are small integers, so every method must give the exact product. */
#include "dense/product.h"
#include "checks.h"
#include "dense/block_transfer.h"

#include <stdlib.h>

enum { ROWS = 67, DEPTH = 45, COLUMNS = 53 };

static double entry_of(MatrixRole which, int64_t row, int64_t column)
{
    return (double)(which == MATRIX_A ? (3 * row + 5 * column) % 17 - 8
                                      : (row * column + row) % 13 - 6);
}

static Status fill(void *which, MatrixBlock *block)
{
    for (int64_t i = block->own.rows.first; i < range_end(block->own.rows); i++) {
        for (int64_t j = block->own.columns.first; j < range_end(block->own.columns); j++) {
            matrix_block_set(block, i, j, entry_of(*(MatrixRole *)which, i, j));
        }
    }
    return OK;
}

static Status compare_with_loop(const MatrixBlock *c)
{
    for (int64_t i = c->own.rows.first; i < range_end(c->own.rows); i++) {
        for (int64_t j = c->own.columns.first; j < range_end(c->own.columns); j++) {
            double expected = 0;
            for (int64_t k = 0; k < DEPTH; k++) {
                expected += entry_of(MATRIX_A, i, k) * entry_of(MATRIX_B, k, j);
            }
            if (matrix_block_get(c, i, j) != expected) {
                return failure("entry (%d, %d) of the product is %g, not %g", (int)i, (int)j,
                               matrix_block_get(c, i, j), expected);
            }
        }
    }
    return OK;
}

static Status multiply(Runtime *runtime, ProductMethod method, Blocks *blocks, Product *product)
{
    World *world = runtime->world;
    GridRequest request = {runtime->device->kind, world->size, world->nodes > 1, 0};
    Tiling tiling = tiling_make((Extents){ROWS, DEPTH, COLUMNS}, request);
    TRY(world_agree(world, blocks_create(runtime, &tiling, PRECISION_DOUBLE, blocks)));
    for (MatrixRole which = MATRIX_A; which <= MATRIX_B; which++) {
        TRY(matrix_block_upload(runtime, &blocks->of[which], fill, &which));
    }
    TRY(product_create(blocks, method, product));
    TRY(product_multiply(product));

    FreivaldsResult check;
    MatrixBlock c;
    TRY(product_check(product, &check));
    TRY(matrix_block_download(runtime, &blocks->of[MATRIX_C], &c));
    Status status = product->method == method
                        ? compare_with_loop(&c)
                        : failure("it fell back: %s", product->fallback_reason);
    free(c.data);
    return world_agree(world, status);
}

Status check_product(Runtime *runtime)
{
    for (ProductMethod method = METHOD_NATIVE; method <= METHOD_EMULATED; method++) {
        Blocks blocks = {0};
        Product product = {0};
        Status status = runtime_drain(runtime, multiply(runtime, method, &blocks, &product));
        product_destroy(&product);
        blocks_destroy(&blocks);
        TRY(status_at(status, "%s", PRODUCT_METHOD_NAMES[method]));
    }
    return OK;
}
