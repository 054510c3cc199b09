#include "driver/lock.h"

#include "base/host.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const double PATIENCE_SECONDS = 5;

static bool still_has_name(int descriptor, const char *path)
{
    struct stat opened;
    struct stat named;
    return fstat(descriptor, &opened) == 0 && stat(path, &named) == 0 &&
           opened.st_ino == named.st_ino;
}

static Status attempt(Log *log, const char *folder, Lock *lock, char *holder, size_t bytes)
{
    lock->descriptor = open(lock->path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (lock->descriptor < 0) {
        return path_failure(folder, "write");
    }
    if (flock(lock->descriptor, LOCK_EX | LOCK_NB) == 0) {
        /* The last holder removes the file as it leaves. A lock on the removed file would keep
         * nobody out. */
        lock->held = still_has_name(lock->descriptor, lock->path);
    } else if (errno != EWOULDBLOCK && errno != EACCES && errno != EINTR) {
        log_warning(log, "%s: cannot be locked (%s); make sure that no other run uses it", folder,
                    strerror(errno));
        lock->held = true;
    }
    if (!lock->held) {
        ssize_t got = pread(lock->descriptor, holder, bytes - 1, 0);
        holder[got > 0 ? got : 0] = '\0';
        holder[strcspn(holder, "\n")] = '\0';
        close(lock->descriptor);
    }
    return OK;
}

Status lock_take(Log *log, const char *folder, Lock *lock)
{
    TRY(path_format(lock->path, "%s/.slabwise.lock", folder));
    TRY(path_format(lock->folder, "%s", folder));
    char holder[128] = "";
    for (double until = host_seconds() + PATIENCE_SECONDS; host_seconds() < until;
         host_sleep(0.05)) {
        TRY(attempt(log, folder, lock, holder, sizeof holder));
        if (lock->held) {
            /* Only for the message below, so a full disk need not end the run here. */
            (void)dprintf(lock->descriptor, "process %ld on %s\n", (long)getpid(),
                          host_name().text);
            lock->folder_descriptor = open(folder, O_RDONLY | O_CLOEXEC);
            return lock->folder_descriptor >= 0 ? OK : path_failure(folder, "read the folder");
        }
    }
    return bad_input("%s is in use by a run that is still going (%s); wait for it to end, stop it, "
                     "or choose another --dir",
                     folder, *holder ? holder : "an unknown process");
}

void lock_release(Lock *lock)
{
    if (lock->held) {
        if (still_has_name(lock->descriptor, lock->path)) {
            unlink(lock->path);
        }
        close(lock->descriptor);
        close(lock->folder_descriptor);
    }
    lock->held = false;
}

Status lock_check(const Lock *lock)
{
    if (lock->held && !still_has_name(lock->folder_descriptor, lock->folder)) {
        return failure("%s: was moved or removed while the run was going; nothing more is written",
                       lock->folder);
    }
    return OK;
}
