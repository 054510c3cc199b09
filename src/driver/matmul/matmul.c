#include "driver/matmul/matmul.h"

#include "driver/matrix_transfer.h"
#include "driver/record.h"
#include "io/text/spelling.h"

#include <stdlib.h>

/* A plan for more ranks than this assumes several nodes. */
enum { RANKS_IN_A_NODE = 8 };

static const char *const NAMES[MATRICES] = {"A", "B", "C"};

static const Field FIELDS[] = {
    {"Step", VALUE_INTEGER, 1, offsetof(Matmul, step)},
    {"Sizes", VALUE_INTEGER, 3, offsetof(Matmul, problem.size)},
    {"Random", VALUE_INTEGER, 2, offsetof(Matmul, problem.is_random)},
    {"Vector", VALUE_INTEGER, 1, offsetof(Matmul, problem.gives_vector)},
    {"EntryBytes", VALUE_INTEGER, 1, offsetof(Matmul, entry_bytes)},
    {"Method", VALUE_TEXT, 1, offsetof(Matmul, method)},
    {"Cut", VALUE_INTEGER, 4, offsetof(Matmul, schedule)},
    {0},
};

Precision matmul_precision(const Matmul *matmul)
{
    return matmul->entry_bytes == sizeof(float) ? PRECISION_SINGLE : PRECISION_DOUBLE;
}

Tiling matmul_tiling(const Matmul *matmul, int ranks)
{
    const World *world = matmul->world;
    bool spans_nodes = ranks == world->size ? world->nodes > 1 : ranks > RANKS_IN_A_NODE;
    return tiling_make(
        matmul->problem.size,
        (GridRequest){matmul->machine.device, ranks, spans_nodes, matmul->settings->grid_columns});
}

/* A checkpoint leaves out a factor that can be made again. */
static bool is_saved(const Matmul *matmul, MatrixRole which)
{
    return which == MATRIX_C || !matmul->problem.is_random[which];
}

static Status begin(World *world, Machine machine, MatmulSettings *settings, void **self)
{
    TRY(host_allocate(1, sizeof(Matmul), self));
    Matmul *matmul = *self;
    matmul->world = world;
    matmul->machine = machine;
    matmul->settings = settings;
    if (settings->method == METHOD_TF32 && settings->precision == MATMUL_PRECISION_DOUBLE) {
        return bad_input("--method tf32 is below single precision; leave out --precision double");
    }
    if (settings->grid_columns > 0 && machine.ranks % settings->grid_columns != 0) {
        return bad_input("--grid-columns must divide the number of ranks, which is %d",
                         machine.ranks);
    }
    return matrix_output_name(world, settings->output, "C", &matmul->output);
}

Status matmul_create(World *world, Machine machine, void *memory, void **self)
{
    MatmulSettings *settings = memory;
    TRY(begin(world, machine, settings, self));
    Matmul *matmul = *self;
    TRY(factors_open(world, settings, matmul->files, &matmul->problem));

    if (settings->precision == MATMUL_PRECISION_AUTO) {
        bool single = settings->method == METHOD_TF32 ||
                      (matmul->files[0].is_single && matmul->files[1].is_single);
        settings->precision = single ? MATMUL_PRECISION_SINGLE : MATMUL_PRECISION_DOUBLE;
    }
    Precision precision =
        settings->precision == MATMUL_PRECISION_DOUBLE ? PRECISION_DOUBLE : PRECISION_SINGLE;
    if (settings->method == METHOD_AUTO) {
        settings->method = product_default_method(precision, machine.slow_double);
    }
    matmul->entry_bytes = precision_bytes(precision);
    matmul->method = strdup(PRODUCT_METHOD_NAMES[settings->method]);
    return matmul->method ? OK : host_exhausted(1);
}

Status matmul_load(World *world, Machine machine, void *memory, Checkpoint *checkpoint, void **self)
{
    MatmulSettings *settings = memory;
    TRY(begin(world, machine, settings, self));
    Matmul *matmul = *self;
    matmul->checkpoint = checkpoint;
    TRY(checkpoint_read_fields(checkpoint, FIELDS, matmul));

    if (settings->precision == MATMUL_PRECISION_AUTO) {
        bool single = matmul_precision(matmul) == PRECISION_SINGLE;
        settings->precision = single ? MATMUL_PRECISION_SINGLE : MATMUL_PRECISION_DOUBLE;
    }
    for (int m = 0; settings->method == METHOD_AUTO && PRODUCT_METHOD_NAMES[m]; m++) {
        settings->method = spelling_same(matmul->method, PRODUCT_METHOD_NAMES[m]) ? m : METHOD_AUTO;
    }
    return OK;
}

void matmul_destroy(void *self)
{
    Matmul *matmul = self;
    if (matmul) {
        product_destroy(&matmul->product);
        blocks_destroy(&matmul->blocks);
        matrix_file_close(&matmul->files[0]);
        matrix_file_close(&matmul->files[1]);
        free(matmul->method);
        free(matmul);
    }
}

Status matmul_verify(void *self)
{
    const Matmul *matmul = self;
    for (int f = 0; f < 2; f++) {
        int64_t nonzeros;
        if (matmul->files[f].format) {
            TRY(matrix_file_count(matmul->world, &matmul->files[f], matmul_precision(matmul),
                                  &nonzeros));
        }
    }
    return OK;
}

static Status add_blocks(const Matmul *matmul, const MatrixBlock blocks[MATRICES],
                         CheckpointContents *contents)
{
    for (MatrixRole which = MATRIX_A; which < MATRICES; which++) {
        NamedMatrix matrix = {NAMES[which], blocks[which]};
        TRY(is_saved(matmul, which) ? checkpoint_add_matrix(contents, matrix) : OK);
    }
    return OK;
}

WriteJob matmul_plan_checkpoint(const Matmul *matmul, const Tiling *tiling)
{
    MatrixBlock blocks[MATRICES];
    for (MatrixRole which = MATRIX_A; which < MATRICES; which++) {
        blocks[which] = blocks_describe(tiling, matmul_precision(matmul), which, 0);
    }
    CheckpointContents contents = {0};
    status_free(add_blocks(matmul, blocks, &contents));
    return record_job(&contents);
}

/* The host has room for one copy of the blocks, so the file before this one must be written. */
Status matmul_save(void *self, CheckpointContents *contents)
{
    const Matmul *matmul = self;
    TRY(writer_finish(matmul->writer));
    TRY(add_blocks(matmul, matmul->blocks.of, contents));
    return checkpoint_add_fields(contents, FIELDS, matmul);
}

typedef struct {
    const Matmul *matmul;
    MatrixRole which;
} Source;

static Status read_block(void *context, MatrixBlock *block)
{
    const Source *source = context;
    const Matmul *matmul = source->matmul;
    return matmul->checkpoint
               ? checkpoint_read_matrix(matmul->checkpoint, NAMES[source->which], block)
               : matrix_file_read(matmul->world, &matmul->files[source->which], block);
}

Status matmul_upload(Matmul *matmul, Runtime *runtime)
{
    Blocks *blocks = &matmul->blocks;
    Tiling tiling = matmul_tiling(matmul, matmul->world->size);
    TRY(world_agree(matmul->world,
                    blocks_create(runtime, &tiling, matmul_precision(matmul), blocks)));
    for (MatrixRole which = MATRIX_A; which < (matmul->checkpoint ? MATRICES : MATRIX_C); which++) {
        TRY(is_saved(matmul, which) ? matrix_transfer_in(runtime, &blocks->of[which], read_block,
                                                         &(Source){matmul, which})
                                    : blocks_fill_random(blocks, which, matmul->settings->seed));
    }
    return runtime_synchronize(runtime);
}
