/* The calls of runner.h that read a benchmark's options. */
#include "cli/bench/children/runner.h"

#include "device/gpu_list.h"
#include "io/text/spelling.h"

#include <stdlib.h>
#include <string.h>

Status runner_refuse_launcher(const World *world, const char *benchmark)
{
    return world->size > 1 || world->launcher.kind == LAUNCHER_OPEN_MPI ||
                   world->launcher.kind == LAUNCHER_HYDRA
               ? bad_input("bench %s starts its own ranks: run it without a launcher", benchmark)
               : OK;
}

Status runner_choose(const char *option, const char *list, const char *const *names,
                     unsigned *chosen)
{
    Option choice = {.name = option, .type = OPTION_CHOICE, .choices = names};
    Path copy;
    TRY(path_format(copy, "%s", list));
    *chosen = *list ? 0 : *chosen;
    for (char *rest = *list ? copy : NULL; rest;) {
        const char *name = strsep(&rest, ",");
        int index;
        TRY(status_at(option_parse(&choice, name + strspn(name, " "), &index), "--%s", option));
        *chosen |= 1U << index;
    }
    return OK;
}

Status runner_choose_device(const RuntimeSettings *runtime, DeviceKind *device)
{
    GpuList list = {0};
    const char *why_none = "";
    bool may_be_gpu = runtime->device == DEVICE_AUTO || runtime->device == DEVICE_GPU;
    TRY(may_be_gpu ? gpu_list(&list, &why_none) : OK);
    if (runtime->device == DEVICE_GPU && list.count == 0) {
        return failure("--device gpu: %s; --device cpu runs without one", why_none);
    }
    *device = list.count > 0 ? DEVICE_GPU : may_be_gpu ? DEVICE_CPU : (DeviceKind)runtime->device;
    return runtime->gpu_ids.count > 1 ? bad_input("--gpu-ids: this benchmark is of one GPU") : OK;
}

static Status pass_option(const Setting *setting, Arguments *words)
{
    char *value = NULL;
    Status status = option_format_argument(setting->option, setting->settings, &value);
    if (!status) {
        arguments_add(words, "--%s=%s", setting->option->name, value);
    }
    free(value);
    return status;
}

Status runner_pass_options(const Options *options, const RuntimeSettings *runtime,
                           DeviceKind device, Runner *runner)
{
    Arguments *words = &runner->options;
    arguments_add(words, "--device=%s", DEVICE_NAMES[device]);
    if (device == DEVICE_GPU && runtime->gpu_ids.count == 0) {
        arguments_add(words, "--gpu-ids=0");
    }
    Setting setting;
    for (int index = 0; options_at(options, index, &setting); index++) {
        if (setting.given && setting.settings == runtime &&
            !spelling_is_among(setting.option->name, WORDS("device", "transport"))) {
            TRY(pass_option(&setting, words));
        }
    }
    return OK;
}
