#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "config/derive.h"

typedef struct {
    const char *rank, *size, *local_rank, *local_size;
    bool may_bind; /* each rank may have CPUs of its own */
    bool is_slurm;
} Launcher;

/* The innermost launcher first: torchrun may run under mpirun, and either under srun. */
static const Launcher LAUNCHERS[] = {
    {"RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE", false, false},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
     "OMPI_COMM_WORLD_LOCAL_SIZE", true, false},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK",
     "MV2_COMM_WORLD_LOCAL_SIZE", true, false},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS", true, false},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE", true,
     true},
    {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID", "SLURM_TASKS_PER_NODE", true, true},
};

static const char *lookup(const SettingsInput *input, const char *name) {
    size_t length = strlen(name);
    for (char *const *entry = input->environment; entry && *entry; entry++) {
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=' && (*entry)[length + 1])
            return *entry + length + 1;
    }
    return NULL;
}

/* An sbatch script has SLURM_PROCID and SLURM_NTASKS too, but is one process and no step. Slurm
 * numbers its batch and interactive pseudo-steps down from 2^32. */
static bool is_srun_step(const SettingsInput *input) {
    const char *step = lookup(input, "SLURM_STEP_ID");
    step = step ? step : lookup(input, "SLURM_STEPID");
    if (!step)
        return lookup(input, "SLURM_STEP_NUM_TASKS") != NULL;
    int64_t number;
    return text_to_integer(bytes_of_text(step), &number) && number >= 0 && number < INT32_MAX;
}

static bool read_count(const SettingsInput *input, const char *name, int64_t least, int64_t *count,
                       Error *error) {
    const char *text = lookup(input, name);
    if (!text_to_integer(bytes_of_text(text), count) || *count < least || *count > 1 << 20)
        return FAIL(error, ERROR_USAGE,
                    "%s: '%s' is not a whole number from %" PRId64
                    " up; mend it, or pass --world-size 1",
                    name, text, least);
    return true;
}

static bool detect(Settings *settings, const SettingsInput *input, Error *error) {
    if (input->group_size) {
        settings->rank = input->group_rank;
        settings->world_size = input->group_size;
        settings->ranks_from = "torch.distributed";
        return true;
    }
    for (const Launcher *by = LAUNCHERS; by < LAUNCHERS + COUNT_OF(LAUNCHERS); by++) {
        const char *rank = lookup(input, by->rank);
        const char *size = lookup(input, by->size);
        if (by->is_slurm ? !rank || !size || !is_srun_step(input) : !rank && !size)
            continue;
        if (!rank && strcmp(size, "1") == 0)
            return true;
        if (!rank || !size)
            return FAIL(error, ERROR_USAGE,
                        "%s is set but %s is not; set both, or pass --world-size 1",
                        rank ? by->rank : by->size, rank ? by->size : by->rank);
        settings->ranks_from = arena_format(&settings->arena, "%s and %s", by->rank, by->size);
        return read_count(input, by->rank, 0, &settings->rank, error) &&
               read_count(input, by->size, 1, &settings->world_size, error);
    }
    return true;
}

static bool has_own_cpus(int local_ranks) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
           (long)CPU_COUNT(&allowed) * local_ranks <= sysconf(_SC_NPROCESSORS_ONLN);
}

/* These count even where the ranks come from options, since the machine is shared all the same. */
static int find_local_ranks(Settings *settings, const SettingsInput *input) {
    for (const Launcher *by = LAUNCHERS; by < LAUNCHERS + COUNT_OF(LAUNCHERS); by++) {
        const char *rank = lookup(input, by->local_rank);
        const char *size = lookup(input, by->local_size);
        if (by->is_slurm ? !size || !is_srun_step(input) : !rank && !size)
            continue;
        /* Slurm writes such as "4(x2)". */
        settings->local_rank = rank ? (int)CLAMP(strtol(rank, NULL, 10), 0, 1 << 20) : 0;
        settings->local_ranks = size ? (int)CLAMP(strtol(size, NULL, 10), 1, 1 << 20) : 1;
        return by->may_bind && has_own_cpus(settings->local_ranks) ? 1 : settings->local_ranks;
    }
    return 1;
}

bool derive_ranks(Settings *settings, const SettingsInput *input, int *cpu_sharers, Error *error) {
    bool has_rank = settings->rank != SETTING_AUTO;
    bool has_size = settings->world_size != SETTING_AUTO;
    if (has_rank != has_size && settings->world_size != 1)
        return FAIL(error, ERROR_USAGE, "%s is set but %s is not; set both",
                    settings_origin(settings, has_rank ? "rank" : "world-size"),
                    has_rank ? "--world-size" : "--rank");
    const char *rank_origin = settings_origin(settings, "rank");
    if (!has_rank || (settings->world_size == 1 && rank_origin[0] != '-' &&
                      settings_origin(settings, "world-size")[0] == '-'))
        settings->rank = 0; /* the flag --world-size 1 also beats a variable's rank */
    settings->world_size = MAX(settings->world_size, 1);
    settings->local_ranks = 1;
    *cpu_sharers = input->detect_ranks ? find_local_ranks(settings, input) : 1;
    if (input->detect_ranks && !has_size && !detect(settings, input, error))
        return false;
    const char *from = settings->ranks_from ? settings->ranks_from : rank_origin;
    if (settings->rank >= settings->world_size)
        return FAIL(error, ERROR_USAGE,
                    "%s: there is no rank %" PRId64 " among %" PRId64 "; ranks count from 0", from,
                    settings->rank, settings->world_size);
    if (settings->ranks_from && settings->world_size > 1)
        notice("rank %" PRId64 " of %" PRId64 ", from %s", settings->rank, settings->world_size,
               from);
    return true;
}
