/* Finds the CUDA module and a GPU, or says why there is none. */
#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/device/runtime.h"

static const char MODULE[] = "libstoker_cuda.so";

/* Of the library or executable that holds this code. */
static bool find_own_folder(char folder[PATH_MAX]) {
    Dl_info info;
    struct link_map *object = NULL;
    if (!dladdr1(MODULE, &info, (void **)&object, RTLD_DL_LINKMAP) ||
        !realpath(object->l_name[0] ? object->l_name : "/proc/self/exe", folder))
        return false;
    *strrchr(folder, '/') = '\0';
    return true;
}

static const GpuRuntime *open_module(const char *path, Error *error) {
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *entry = module ? dlsym(module, "stoker_gpu_runtime") : NULL;
    if (!entry) {
        error_set(error, ERROR_SYSTEM, "the CUDA module can't be loaded (%s): install Stoker again",
                  dlerror());
        return NULL;
    }
    const GpuRuntime *gpu = ((const GpuRuntime *(*)(void))entry)();
    if (strcmp(gpu->version, STOKER_BUILD_VERSION) == 0)
        return gpu;
    error_set(error, ERROR_SYSTEM, "%s is of Stoker %s, not %s: install Stoker again", path,
              gpu->version, STOKER_BUILD_VERSION);
    return NULL;
}

const GpuRuntime *device_load_runtime(Error *error) {
    static const char *const PLACES[] = {".", "../lib"};
    char folder[PATH_MAX];
    bool found = find_own_folder(folder);
    for (size_t i = 0; found && i < COUNT_OF(PLACES); i++) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/%s/%s", folder, PLACES[i], MODULE);
        if (access(path, F_OK) == 0)
            return open_module(path, error);
    }
    error_set(error, ERROR_SYSTEM,
              "this Stoker has no CUDA module (%s): build it with nvcc on the PATH", MODULE);
    return NULL;
}

static void explain_absence(const GpuRuntime *gpu, GpuStatus status, Error *reason) {
    int driver = 0, runtime = 0;
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    bool sees_none = status == GPU_OK || status == GPU_NO_DEVICE;
    if (gpu->get_versions(&driver, &runtime) == GPU_OK && driver == 0)
        error_set(reason, ERROR_SYSTEM, "no NVIDIA driver is installed, or visible from here");
    else if (status == GPU_OLD_DRIVER)
        error_set(reason, ERROR_SYSTEM,
                  "the NVIDIA driver is for CUDA %d.%d, but Stoker was built with CUDA %d.%d: "
                  "update the driver, or build with an older toolkit",
                  driver / 1000, driver % 1000 / 10, runtime / 1000, runtime % 1000 / 10);
    else if (sees_none && visible)
        error_set(reason, ERROR_SYSTEM, "no GPU is visible with CUDA_VISIBLE_DEVICES='%s'",
                  visible);
    else if (sees_none)
        error_set(reason, ERROR_SYSTEM, "the NVIDIA driver sees no GPU");
    else
        error_set(reason, ERROR_SYSTEM, "CUDA can't start (%s)%s", gpu->describe(status),
                  status == GPU_NOT_INITIALISED ? ", as in a child forked after CUDA was used"
                                                : "");
}

/* The question, then the answer. It holds no pointer, so a child can send it back. */
typedef struct {
    int ordinal;
    bool wraps; /* around the count: a launcher may show each rank only its own GPU */
    int count;
    Error reason; /* ERROR_NONE if the GPU can be used */
} GpuQuery;

static void probe_here(GpuQuery *probe) {
    const GpuRuntime *gpu = device_load_runtime(&probe->reason);
    if (!gpu)
        return;
    int count = 0;
    GpuStatus status = gpu->count_devices(&count);
    if (status != GPU_OK || count == 0) {
        explain_absence(gpu, status, &probe->reason);
        return;
    }
    probe->count = count;
    if (probe->wraps)
        probe->ordinal %= count;
    if (probe->ordinal >= count) {
        error_set(&probe->reason, ERROR_SYSTEM, "the last visible GPU is cuda:%d", count - 1);
        return;
    }
    status = gpu->check_support(probe->ordinal);
    if (status != GPU_OK)
        error_set(&probe->reason, ERROR_SYSTEM, "this build of Stoker can't use GPU %d (%s)",
                  probe->ordinal, gpu->describe(status));
}

static void probe_in_child(GpuQuery *probe) {
    _Static_assert(sizeof *probe <= PIPE_BUF, "one read gets all of it");
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_set(&probe->reason, ERROR_SYSTEM, "can't look for a GPU: %s", strerror(errno));
        return;
    }
    pid_t child = fork();
    if (child == 0) {
        probe_here(probe);
        _exit(write(ends[1], probe, sizeof *probe) < 0);
    }
    const char *cause = child < 0 ? strerror(errno) : "CUDA crashed while starting";
    close(ends[1]);
    if (TEMP_FAILURE_RETRY(read(ends[0], probe, sizeof *probe)) != (ssize_t)sizeof *probe)
        error_set(&probe->reason, ERROR_SYSTEM, "can't look for a GPU: %s", cause);
    close(ends[0]);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
}

static bool run_probe(GpuQuery *probe, bool before_fork) {
    if (before_fork)
        probe_in_child(probe);
    else
        probe_here(probe);
    return probe->reason.kind == ERROR_NONE;
}

int device_count(bool before_fork, Error *reason) {
    GpuQuery probe = {.ordinal = 0};
    if (run_probe(&probe, before_fork))
        return probe.count;
    *reason = probe.reason;
    return 0;
}

static bool parse_ordinal(const char *name, int *ordinal) {
    static const char PREFIX[] = "cuda:";
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0 || !isdigit((unsigned char)name[strlen(PREFIX)]))
        return false;
    char *end;
    long number = strtol(name + strlen(PREFIX), &end, 10);
    *ordinal = (int)MIN(number, INT_MAX);
    return *end == '\0';
}

bool device_choose(const DeviceRequest *request, DeviceChoice *choice, Error *error) {
    const char *name = request->device ? request->device : "cpu";
    bool is_cpu = strcmp(name, "cpu") == 0;
    bool is_optional = is_cpu || strcmp(name, "auto") == 0;
    GpuQuery probe = {.ordinal = MAX(request->local_rank, 0),
                      .wraps = is_optional || strcmp(name, "cuda") == 0};
    *choice = (DeviceChoice){DEVICE_UNUSED, 0};
    if (!probe.wraps && !parse_ordinal(name, &probe.ordinal))
        return FAIL(error, ERROR_USAGE, "--device %s: use cpu, cuda, cuda:N or auto", name);
    if (is_cpu && !request->pin_memory)
        return true;
    if (run_probe(&probe, request->before_fork))
        *choice = (DeviceChoice){is_cpu ? DEVICE_PINS : DEVICE_FINISHES, probe.ordinal};
    else if (!is_optional)
        return FAIL(error, ERROR_SYSTEM, "--device %s: %s; --device auto falls back on the CPU",
                    name, probe.reason.message);
    else if (request->pin_memory)
        notice("--pin-memory has no effect: %s", probe.reason.message);
    return true;
}

Device *device_open(DeviceChoice choice, uint8_t *ring, RingShape shape, Error *error) {
    const GpuRuntime *gpu = device_load_runtime(error);
    return gpu ? device_open_on(gpu, choice, ring, shape, error) : NULL;
}
