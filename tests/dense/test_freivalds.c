/* Spoils one entry of a product in several ways. The check must notice each. Run it on four ranks.
 */
#include "dense/product.h"
#include "ranks.h"

static Status spoil_last_entry(const Blocks *blocks, double change)
{
    const MatrixBlock *c = &blocks->of[MATRIX_C];
    View entry = matrix_block_view(c, (Window){{c->rows - 1, 1}, {c->columns - 1, 1}});
    Stream *stream = blocks->runtime->compute;
    double value = 0;
    TRY(stream_copy(stream, &value, entry.data, view_bytes(entry, c->precision)));
    TRY(stream_synchronize(stream));
    value += change;
    TRY(stream_copy(stream, entry.data, &value, view_bytes(entry, c->precision)));
    return stream_synchronize(stream);
}

static Status spoil_each(Runtime *runtime, Blocks *blocks, Product *product)
{
    static const double CHANGES[] = {0, 1e-9, -1, NAN, INFINITY};
    Tiling tiling =
        tiling_make((Extents){100, 200, 90},
                    (GridRequest){runtime->device->kind, runtime->world->size, false, 2});
    TRY(blocks_create(runtime, &tiling, PRECISION_DOUBLE, blocks));
    TRY(blocks_fill_random(blocks, MATRIX_A, 1));
    TRY(blocks_fill_random(blocks, MATRIX_B, 1));
    TRY(product_create(blocks, METHOD_NATIVE, product));
    for (int c = 0; c < COUNT_OF(CHANGES); c++) {
        TRY(product_multiply(product));
        TRY(spoil_last_entry(blocks, CHANGES[c]));
        FreivaldsResult check;
        Status status = product_check(product, &check);
        bool noticed = status && strstr(status->message, "the product is wrong");
        status_free(status);
        if (noticed != (CHANGES[c] != 0)) {
            return failure("a change of %g was %s", CHANGES[c], noticed ? "refused" : "missed");
        }
    }
    return OK;
}

static Status test(Runtime *runtime)
{
    Blocks blocks = {0};
    Product product = {0};
    Status status = runtime_drain(runtime, spoil_each(runtime, &blocks, &product));
    product_destroy(&product);
    blocks_destroy(&blocks);
    return status;
}

int main(int argc, char **argv)
{
    return test_on_ranks(argc, argv, test);
}
