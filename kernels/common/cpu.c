#include "kernels/common/cpu.h"

Status cpu_launch(Stream *stream, const char *name, HostTask *task, const void *arguments,
                  size_t bytes, const Access *accesses, int access_count)
{
    TRY(stream_declare(stream, name, accesses, access_count));
    return stream_submit(stream, task, arguments, bytes);
}
