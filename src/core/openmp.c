#include <dlfcn.h>

#include "core/core.h"

void core_hold_openmp(void) {
    static const char *const RUNTIMES[] = {"libgomp.so.1", "libomp.so.5", "libomp.so",
                                           "libiomp5.so"};
    for (size_t i = 0; i < COUNT_OF(RUNTIMES); i++) {
        void *library = dlopen(RUNTIMES[i], RTLD_LAZY | RTLD_NOLOAD);
        if (!library)
            continue;
        void (*set_threads)(int) = (void (*)(int))dlsym(library, "omp_set_num_threads");
        if (set_threads)
            set_threads(1);
        dlclose(library);
    }
}
