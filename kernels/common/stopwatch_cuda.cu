#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/common/stopwatch.h"
}

namespace
{

struct Mark {
    Stopwatch stopwatch;
    const char *name; /* NULL stops it */
};

__global__ void mark_kernel(Mark mark)
{
    auto now = static_cast<int64_t>(nanoseconds_now());
    int64_t count = *mark.stopwatch.count += mark.name ? -now : now;
    mark.stopwatch.face->running = mark.name;
    if (!mark.name) {
        mark.stopwatch.face->nanoseconds = count;
    }
}

} // namespace

Status stopwatch_start(Stream *stream, Stopwatch stopwatch, const char *name)
{
    return launch(stream, "stopwatch", mark_kernel, 1, 1, Mark{stopwatch, name});
}

Status stopwatch_stop(Stream *stream, Stopwatch stopwatch)
{
    return stopwatch_start(stream, stopwatch, nullptr);
}
