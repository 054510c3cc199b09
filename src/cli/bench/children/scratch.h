/* Folders for temporary files, which only this user can enter. */
#pragma once

#include "io/path.h"

/* `folder` is empty after a failure. */
Status scratch_make(const char *parent, const char *purpose, Path folder);

/* With all that it holds. Links are not followed. */
Status scratch_remove(const char *folder);
