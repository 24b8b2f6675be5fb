/* Which rank this process is, and how much of the machine is its own. */
#include <inttypes.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include "base/text.h"
#include "config/derive.h"
#include "config/options.h"

enum { MOST_RANKS = 1 << 20 };

/* The names of a launcher's variables. */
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
    {"PMI_RANK", "PMI_SIZE", "PMI_LOCAL_RANK", "PMI_LOCAL_SIZE", true, false},
    {"PMI_RANK", "PMI_SIZE", "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE", true, false},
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

static bool has_value(const SettingsInput *input, const char *name, const char *value) {
    const char *text = lookup(input, name);
    return text && strcmp(text, value) == 0;
}

/* Only a shell with job control puts a command on its terminal into a group of its own. */
static bool was_typed_at_a_shell(void) {
    return getpgrp() != getsid(0) &&
           (tcgetsid(STDIN_FILENO) == getsid(0) || tcgetsid(STDERR_FILENO) == getsid(0));
}

/* `srun --ntasks 8 --pty bash` is one shell with the variables of a whole step. The steps that are
 * started from such a shell inherit SLURM_PTY_PORT, so that alone doesn't tell. */
static bool is_srun_shell(const SettingsInput *input) {
    static const char *const SHELLS[] = {"bash", "zsh", "sh", "tcsh", "csh", "ksh", "fish"};
    if (!lookup(input, "SLURM_PTY_PORT") || !has_value(input, "SLURM_PROCID", "0"))
        return false;
    for (size_t i = 0; i < COUNT_OF(SHELLS); i++) {
        if (has_value(input, "SLURM_JOB_NAME", SHELLS[i]) && has_value(input, "SLURM_STEP_ID", "0"))
            return true;
    }
    return was_typed_at_a_shell();
}

/* An sbatch script has SLURM_PROCID and SLURM_NTASKS too, but is one process and no step. Slurm
 * numbers its batch and interactive pseudo-steps down from 2^32. */
static bool is_srun_step(const SettingsInput *input) {
    if (is_srun_shell(input))
        return false;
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
    if (!text_to_integer(bytes_of_text(text), count) || *count < least || *count > MOST_RANKS)
        return FAIL(error, ERROR_USAGE,
                    "%s: '%s' is not a whole number from %" PRId64
                    " up; mend it, or pass --world-size 1",
                    name, text, least);
    return true;
}

static bool detect(Settings *settings, const SettingsInput *input, Error *error) {
    if (input->group_size) {
        settings->order.rank = input->group_rank;
        settings->order.world_size = input->group_size;
        settings->order.ranks_from = "torch.distributed";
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
        settings->order.ranks_from =
            arena_format(&settings->arena, "%s and %s", by->rank, by->size);
        return read_count(input, by->rank, 0, &settings->order.rank, error) &&
               read_count(input, by->size, 1, &settings->order.world_size, error);
    }
    return true;
}

/* These only size things, so a value that makes no sense is no error. */
static int hint(const SettingsInput *input, const char *name, int otherwise) {
    const char *text = lookup(input, name);
    return text ? (int)CLAMP(strtol(text, NULL, 10), 0, MOST_RANKS) : otherwise;
}

/* Slurm lists the ranks of every node, as in "4(x2),3". The others give one number. */
static int ranks_on_node(const char *list, long node) {
    for (;;) {
        char *end;
        long ranks = strtol(list, &end, 10);
        long nodes = strncmp(end, "(x", 2) == 0 ? strtol(end + 2, &end, 10) : 1;
        node -= CLAMP(nodes, 1, MOST_RANKS);
        const char *comma = strchr(end, ',');
        if (node < 0 || !comma)
            return (int)CLAMP(ranks, 1, MOST_RANKS);
        list = comma + 1;
    }
}

/* A rank's affinity may be its own, a socket's or the whole job's. So where the launcher binds, it
 * is the job's CPUs that are divided, and the affinity is only a ceiling. */
static int share_of_cpus(const Launcher *by, const SettingsInput *input, int local_ranks) {
    int usable = machine_usable_cpus();
    int of_job = by->may_bind ? machine_cgroup_cpus() : usable;
    if (by->is_slurm)
        of_job = MIN(of_job, hint(input, "SLURM_CPUS_ON_NODE", of_job));
    return CLAMP(of_job / local_ranks, 1, usable);
}

static int count_python_ranks(const SettingsInput *input) {
    int launched = hint(input, "WORLD_SIZE", 1);
    return MAX(input->group_size, MAX(launched, 1));
}

static const char *lookup_of(const Launcher *by, const SettingsInput *input, const char *name) {
    return !by->is_slurm || is_srun_step(input) ? lookup(input, name) : NULL;
}

/* A launcher that started only one process on each node doesn't know of the ranks that this one
 * starts in turn. */
static bool knows_of_all_ranks(const Launcher *by, const SettingsInput *input) {
    int world_size = count_python_ranks(input);
    int launched = hint(input, by->size, world_size);
    launched = by->is_slurm ? hint(input, "SLURM_STEP_NUM_TASKS", launched) : launched;
    return !by->may_bind || launched >= world_size;
}

/* Without a launcher's word for it, ranks are taken to fill the nodes in turn. */
static int find_local_rank(const Settings *settings, const SettingsInput *input) {
    for (const Launcher *by = LAUNCHERS; by < LAUNCHERS + COUNT_OF(LAUNCHERS); by++) {
        if (lookup_of(by, input, by->local_rank) && knows_of_all_ranks(by, input))
            return hint(input, by->local_rank, 0);
    }
    return settings->order.ranks_from ? (int)settings->order.rank : input->group_rank;
}

/* Lightning and torch.multiprocessing.spawn start a node's ranks without saying how many. */
static int estimate_local_ranks(const SettingsInput *input, int world_size) {
    int node = hint(input, "NODE_RANK", 0), local_rank = hint(input, "LOCAL_RANK", 0);
    bool is_lightning = lookup(input, "NODE_RANK") && lookup(input, "LOCAL_RANK");
    if (is_lightning && node > 0 && input->group_size > 1)
        return MAX((input->group_rank - local_rank) / node, 1);
    if (input->gpu_count > 0)
        return MIN(input->gpu_count, world_size);
    return is_lightning && node == 0 ? world_size : 1;
}

/* This counts even where the ranks come from options, since the machine is shared all the same. */
static void share_machine(WorkerSettings *workers, const SettingsInput *input) {
    for (const Launcher *by = LAUNCHERS; by < LAUNCHERS + COUNT_OF(LAUNCHERS); by++) {
        const char *size = lookup_of(by, input, by->local_size);
        if (!size || !knows_of_all_ranks(by, input))
            continue;
        workers->local_ranks = ranks_on_node(size, hint(input, "SLURM_NODEID", 0));
        workers->cpus = share_of_cpus(by, input, workers->local_ranks);
        return;
    }
    workers->local_ranks = estimate_local_ranks(input, count_python_ranks(input));
    workers->cpus = MAX(workers->cpus / workers->local_ranks, 1);
}

int settings_default_gpu(const Settings *settings) {
    const char *device = settings->workers.device;
    return strcmp(device, "cuda") == 0 || strcmp(device, "auto") == 0 ? settings->workers.own_gpu
                                                                      : -1;
}

static bool is_set_by_flag(const Settings *settings, const char *name) {
    return settings_given(settings, name) && settings_origin(settings, name)[0] == '-';
}

bool derive_ranks(Settings *settings, const SettingsInput *input, Error *error) {
    bool has_rank = settings->order.rank != SETTING_AUTO;
    bool has_size = settings->order.world_size != SETTING_AUTO;
    if (has_rank != has_size && settings->order.world_size != 1)
        return FAIL(error, ERROR_USAGE, "%s is set but %s is not; set both",
                    settings_origin(settings, has_rank ? "rank" : "world-size"),
                    has_rank ? "--world-size" : "--rank");
    /* The flag --world-size 1 also beats a variable's rank. */
    bool is_alone = settings->order.world_size == 1 && is_set_by_flag(settings, "world-size");
    if (!has_rank || (is_alone && !is_set_by_flag(settings, "rank")))
        settings->order.rank = 0;
    settings->order.world_size = MAX(settings->order.world_size, 1);
    settings->workers.local_ranks = 1;
    settings->workers.cpus = machine_usable_cpus();
    if (input->detect_ranks)
        share_machine(&settings->workers, input);
    if (input->detect_ranks && !has_size && !detect(settings, input, error))
        return false;
    if (input->gpu_count > 0 && input->current_gpu >= 0)
        settings->workers.own_gpu = input->current_gpu;
    else if (input->detect_ranks)
        settings->workers.own_gpu = find_local_rank(settings, input);
    const char *from =
        settings->order.ranks_from ? settings->order.ranks_from : settings_origin(settings, "rank");
    if (settings->order.rank >= settings->order.world_size)
        return FAIL(error, ERROR_USAGE,
                    "%s: there is no rank %" PRId64 " among %" PRId64 "; ranks count from 0", from,
                    settings->order.rank, settings->order.world_size);
    if (settings->order.ranks_from && settings->order.world_size > 1)
        notice("rank %" PRId64 " of %" PRId64 ", from %s", settings->order.rank,
               settings->order.world_size, from);
    return true;
}
