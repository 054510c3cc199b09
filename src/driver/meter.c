#include "driver/meter.h"

#include "base/host.h"
#include "device/gpu_health.h"

/* Over a shorter time, the steps of NVML's counter would be an error of over 10%. */
static const double LEAST_ENERGY_SECONDS = 1;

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

EnergyReading meter_read_energy(const Runtime *runtime)
{
    const Placement *placement = &runtime->placement;
    double joules =
        placement->kind == DEVICE_GPU ? gpu_energy(runtime->device) / placement->gpu_sharers : NAN;
    return (EnergyReading){joules, host_seconds()};
}

json_t *meter_describe_energy(const Meter *meters, int ranks)
{
    double joules = 0;
    double watts = 0;
    for (const Meter *meter = meters; meter < meters + ranks; meter++) {
        double seconds = meter->after.time - meter->before.time;
        double used =
            seconds >= LEAST_ENERGY_SECONDS ? meter->after.joules - meter->before.joules : NAN;
        joules += used;
        watts += used / seconds;
    }
    return json_pack("{so so}", "gpu_joules", json_measure(joules), "gpu_watts",
                     json_measure(watts));
}
