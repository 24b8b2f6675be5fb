#include "support/scratch.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"

static Arena paths;
static char *folder;
static pid_t owner;

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void) {
    if (getpid() == owner)
        nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name) {
    if (!folder) {
        folder = arena_format(&paths, "%s/stoker-test-XXXXXX", P_tmpdir);
        cr_assert_not_null(mkdtemp(folder));
        owner = getpid();
        atexit(remove_folder);
        setenv("XDG_CACHE_HOME", arena_format(&paths, "%s/.cache", folder), 1);
    }
    char *path = arena_format(&paths, "%s/%s", folder, name);
    for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    return path;
}

const char *scratch_write(const char *name, const void *data, size_t size) {
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "wb");
    cr_assert_not_null(file, "can't write %s", path);
    cr_assert_eq(fwrite(data, 1, size, file), size);
    cr_assert_eq(fclose(file), 0);
    return path;
}

const char *scratch_write_text(const char *name, const char *text) {
    return scratch_write(name, text, strlen(text));
}

const char *shared_data_path(const char *name) {
    const char *path = arena_format(&paths, "%s/../shared/data/%s", PROJECT_FOLDER, name);
    if (access(path, R_OK) != 0)
        cr_skip_test("../shared/data/%s is absent", name);
    return path;
}
