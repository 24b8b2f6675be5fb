#include "cli/pack/shard_names.h"

#include <inttypes.h>

const char *pack_output_file(PackOutput *output, uint64_t shard, int file) {
    const char *extension = output->writer->extensions[file];
    if (!output->digits)
        return arena_format(&output->arena, "%s%s", output->before, extension);
    return arena_format(&output->arena, "%s%0*" PRIu64 "%s%s", output->before, output->digits,
                        shard, output->after, extension);
}

const char *pack_output_path(PackOutput *output, uint64_t shard) {
    return pack_output_file(output, shard, 0);
}
