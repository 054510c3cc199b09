#include "io/matrices/matrix_output.h"

#include "io/hdf5/h5_output.h"
#include "io/matrices/h5_matrix.h"
#include "io/matrices/matrix_name.h"
#include "io/replace.h"

struct MatrixWriter {
    const char *extension;
    bool is_text;
    Status (*write)(World *world, const char *draft, const MatrixOutput *output); /* NULL: HDF5 */
};

static const MatrixWriter WRITERS[] = {
    {".npy", false, npy_write}, {".h5", false, NULL},         {".hdf5", false, NULL},
    {".csv", true, csv_write},  {".mtx", true, market_write}, {".mtx.gz", true, market_write},
};

static Status parse_name(const char *name, const char *fallback, MatrixOutput *output)
{
    const char *dataset;
    matrix_name_split(name, output->path, &dataset);
    output->writer = NULL;
    for (int w = 0; w < COUNT_OF(WRITERS); w++) {
        if (path_has_extension(output->path, WRITERS[w].extension)) {
            output->writer = &WRITERS[w];
        }
    }
    if (!output->writer || (*dataset && output->writer->write)) {
        return bad_input("the name must end in .npy, .mtx, .mtx.gz, .csv, .h5 or .h5:/dataset");
    }
    dataset += strspn(dataset, "/");
    TRY(path_format(output->dataset, "/%s", *dataset ? dataset : fallback));
    if (strstr(output->dataset, "//") || strstr(output->dataset, "/.") ||
        !*path_name(output->dataset)) {
        return bad_input("%s cannot name a dataset", output->dataset);
    }
    return h5_check_name(output->dataset);
}

Status matrix_output_name(World *world, const char *name, const char *dataset, MatrixOutput *output)
{
    if (!*name) {
        return OK;
    }
    Status status = parse_name(name, dataset, output);
    if (!status && world->rank == 0 && !output->writer->write &&
        path_is_readable_file(output->path)) {
        status = h5_matrix_check_alone(output->path, output->dataset);
    }
    return world_agree(world, status_at(status, "--output %s", name));
}

double matrix_output_bytes(const MatrixOutput *output)
{
    double width = (double)precision_bytes(output->block.precision);
    double entries = (double)output->block.rows * (double)output->block.columns;
    return 4096 + entries * (output->writer->is_text ? 2 * width + 4 : width);
}

static void fill(H5File *file, const void *contents)
{
    const MatrixOutput *output = contents;
    for (const char *slash = output->dataset; (slash = strchr(slash + 1, '/'));) {
        char group[H5_NAME_BYTES];
        snprintf(group, sizeof group, "%.*s", (int)(slash - output->dataset), output->dataset);
        h5_create_group(file, group);
    }

    /* A row's entries follow each other as those of a column with no gaps do. */
    MatrixBlock block = output->block;
    if (output->is_vector && block.columns != 1) {
        block = (MatrixBlock){block.precision, block.columns, 1, window_turned(block.own), 1,
                              block.data};
    }
    H5Table table = h5_matrix_table(output->dataset, &block);
    table.is_matrix = !output->is_vector;
    h5_write_window(file, &table, table.type, block.own, block.stride, block.data);
}

Status matrix_output_write(World *world, const MatrixOutput *output)
{
    if (!output->writer->write) {
        return h5_output(world, &(H5Output){output->path, NULL, false, fill, output, output->is_new,
                                            output->receipts});
    }
    Path draft;
    TRY(replace_name_draft(world, output->path, draft));
    Status status = world_agree(world, output->writer->write(world, draft, output));
    status = status_at(status, "%s", output->path);
    return replace_conclude(world, draft,
                            (Naming){output->path, NULL, output->is_new, output->receipts}, status);
}
