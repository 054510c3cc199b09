#include "driver/meter.h"

#include "base/host.h"

Status meter_read(Runtime *runtime, int64_t step, Reading *reading)
{
    Timeline *timeline = runtime->device->timeline;
    TRY(runtime_synchronize(runtime));
    *reading =
        (Reading){.step = step, .time = host_seconds(), .traffic = comm_traffic(runtime->comm)};
    TRY(timeline_collect(timeline));
    for (SpanKind kind = SPAN_COMPUTE; kind < SPAN_KINDS; kind++) {
        reading->seconds[kind] = timeline_seconds(timeline, kind);
    }
    return OK;
}

#define GAIN(member) (meter->last.member - meter->first.member)

json_t *meter_describe(const Meter *meter)
{
    return json_pack("{sI sf sf sf sf sI sI sI}", "steps", (json_int_t)GAIN(step), "seconds",
                     GAIN(time), "compute", GAIN(seconds[SPAN_COMPUTE]), "communication",
                     GAIN(seconds[SPAN_COMMUNICATION]), "exposed", GAIN(seconds[SPAN_EXPOSED]),
                     "messages", (json_int_t)GAIN(traffic.messages), "bytes",
                     (json_int_t)GAIN(traffic.message_bytes), "collectives",
                     (json_int_t)GAIN(traffic.collectives));
}
