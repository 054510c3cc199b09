/* Files that appear whole or not at all: written as a draft beside their name, then renamed. */
#pragma once

#include "base/path.h"

#define DRAFT_SUFFIX ".part"

Status replace_draft_path(const char *path, Path draft);

/* Claims `bytes` for the draft and gives them back, or else asks how much is free. MPI-IO and HDF5
 * cope badly with a disk that fills under them. */
Status replace_check_room(const char *path, double bytes);

/* Gives the draft its name if `written` is OK, and otherwise removes it. */
Status replace_finish(const char *path, Status written);

/* A whole text file by way of its draft. */
Status replace_text(const char *path, Status (*write)(const void *content, FILE *out),
                    const void *content);
