/* What this process may use of the machine, with affinity and cgroup (v1 and v2) limits counted. */
#pragma once

#include <stdint.h>

int machine_usable_cpus(void);
/* The CPUs that all the processes of this cgroup have between them, whatever each is bound to. */
int machine_cgroup_cpus(void);
/* Bytes: the most that this process and its children could ever hold. */
uint64_t machine_memory_limit(void);
/* Bytes that could be taken now without swapping. */
uint64_t machine_memory_available(void);

/* For a failure that gives no errno: "; raise ulimit -n" if no descriptor is left, "-v" if the
 * address space is limited; or "". */
const char *machine_limit_advice(void);

typedef enum {
    SIMD_NONE,
    SIMD_AVX2,   /* with FMA, F16C, BMI1, BMI2, LZCNT and MOVBE */
    SIMD_AVX512, /* F, BW, DQ, VL, VBMI, VBMI2 and VNNI */
} SimdLevel;

SimdLevel machine_simd_level(void);
