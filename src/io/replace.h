/* Files that appear whole or not at all, even across a power cut: written as a draft beside their
 * name, synced, and renamed. */
#pragma once

#include "comm/world.h"
#include "io/path.h"

Status replace_draft_path(const char *path, Path draft);

/* Collective. The same, but told from other drafts of the file by a token. Open MPI takes a
 * semaphore named after a file, which a job that is killed would otherwise leave in the way. */
Status replace_name_draft(World *world, const char *path, Path draft);

/* Removes the drafts of this file that killed launches have left. */
Status replace_remove_drafts(const char *path);

/* Whether this, after a file's name, makes a draft of it, or a file that MPI keeps beside one. */
bool replace_marks_draft(const char *suffix);

/* From errno. It names no file, since users know a draft by its finished name. */
__attribute__((returns_nonnull)) Status replace_write_failure(void);

/* Takes room on the disk for the holes in a draft. Where the file system cannot, it asks how much
 * is free. */
Status replace_reserve(const char *draft);

/* Gives the draft its name if `written` is OK, and otherwise removes it. A file that had the name
 * becomes `previous`, unless that is NULL. */
Status replace_finish(const char *draft, const char *path, const char *previous, Status written);

typedef struct {
    const char *path;
    const char *previous;
    bool is_new; /* if another file has the name, both are kept */

    /* A list of receipts.h, or NULL. The file joins it, and may replace one that it holds. */
    const char *receipts;
} Naming;

/* Collective, with `written` agreed. The same for a draft from replace_name_draft. */
Status replace_conclude(World *world, const char *draft, Naming naming, Status written);

/* A whole text file by way of its draft. */
Status replace_text(const char *path, Status (*write)(const void *content, FILE *out),
                    const void *content);
