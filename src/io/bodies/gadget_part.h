/* One file of GADGET's binary formats 1 and 2: its header, and where its blocks lie.
 *
 * The file is a row of Fortran records, each between two copies of its length. Format 2 puts a
 * small record with a name before each. */
#pragma once

#include "io/bodies/file_set.h"

#include <stdio.h>

typedef enum { BLOCK_POSITION, BLOCK_VELOCITY, BLOCK_ID, BLOCK_MASS, BLOCKS } Block;

typedef struct {
    SetPart set;
    int format;
    bool big_endian;
    double mass_table[BODY_TYPES]; /* 0 where the mass block has the masses */
    int64_t offset[BLOCKS];
    int width[BLOCKS]; /* bytes in each number; 0 for a block that is not there */
} GadgetPart;

bool gadget_part_recognise(const unsigned char *head, size_t bytes);

/* For a SetFormat. Reads the header, and checks every record against it and against the file's
 * size. */
Status gadget_part_scan(const char *path, const BodyReading *reading, void *part);

/* Reads numbers `first` onwards of a block: ids as uint64_t, the others as double. */
Status gadget_part_read(FILE *stream, const GadgetPart *part, Block block, int64_t first,
                        int64_t count, void *numbers);

/* With this flag_ic_info, the masses stand for a second-order displacement that GADGET itself is to
 * apply. The function gives the refusal. */
enum { UNFINISHED_ICS = 2 };

__attribute__((returns_nonnull)) Status gadget_unfinished_ics(void);
