/* Files that appear whole or not at all, even across a power cut: written as a draft beside their
 * name, synced, and renamed. */
#pragma once

#include "base/path.h"

Status replace_draft_path(const char *path, Path draft);

/* The same, told from other drafts of the file by a token. */
Status replace_own_draft_path(const char *path, uint64_t token, Path draft);

/* Whether this, after a file's name, makes a draft of it, or a file that MPI keeps beside one. */
bool replace_marks_draft(const char *suffix);

/* Takes room on the disk for the holes in a draft. Where the file system cannot, it asks how much
 * is free. */
Status replace_reserve(const char *draft);

/* Gives the draft its name if `written` is OK, and otherwise removes it. A file that had the name
 * becomes `previous`, unless that is NULL. */
Status replace_finish(const char *draft, const char *path, const char *previous, Status written);

/* A whole text file by way of its draft. */
Status replace_text(const char *path, Status (*write)(const void *content, FILE *out),
                    const void *content);
