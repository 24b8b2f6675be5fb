#include "cli/bench/verdict.h"
#include "io/reader.h"

#include "engine/seek_index.h"

/* Workers that have nothing to do for this share of the time are being held back. */
static const double IDLE_SHARE = 0.3;

static const char *storage_advice(const Dataset *dataset) {
    const Settings *settings = dataset->settings;
    if (settings->workers.io == IO_PREAD)
        return "drop --io pread, so that reads are made ahead";
    if (strcmp(source_info(dataset->source)->format, "folder") == 0)
        return "stoker pack makes shards that need no open for each file; --cache decoded reads "
               "each once";
    return "raise --workers and --prefetch for more reads in flight, or use --cache decoded";
}

static bool lacks_seek_index(const Dataset *dataset) {
    if (source_info(dataset->source)->is_stream)
        return false;
    SeekIndex *index = seek_index_open(dataset->source);
    if (index)
        seek_index_close(index);
    return index == NULL;
}

static const char *decode_advice(const Dataset *dataset) {
    const Settings *settings = dataset->settings;
    if (settings->transform.decoder == DECODER_LIBJPEG)
        return "drop --decoder libjpeg; the pixels stay the same";
    if (settings->workers.cache == CACHE_DECODED)
        return "the cache is still filling, or full; raise --cache-size, or --epochs to see later "
               "ones";
    if (lacks_seek_index(dataset))
        return "use --cache decoded, or stoker index for first epochs; the pixels stay the same";
    return "use --cache decoded, or for camera-size photos --fast-decode";
}

static const char *transform_advice(const Settings *settings) {
    return settings->transform.dtype == SETTING_AUTO || settings->transform.dtype == DTYPE_F32
               ? "write fewer bytes with --dtype bf16, or leave the floats to --device cuda"
               : "give the loader more CPUs, or make the --transform lighter";
}

Verdict verdict_for(const Dataset *dataset, const StageTotals *totals) {
    const Settings *settings = dataset->settings;
    const uint64_t *spent = totals->nanoseconds;
    uint64_t reading = spent[STAGE_READ], decoding = spent[STAGE_DECODE];
    uint64_t transforming = spent[STAGE_TRANSFORM] + spent[STAGE_GATHER] + spent[STAGE_CORE];
    uint64_t waiting = spent[STAGE_IDLE] + spent[STAGE_CLAIM];
    double busy = 1 - (double)waiting / (double)(waiting + reading + decoding + transforming);
    if (busy < 1 - IDLE_SHARE && source_info(dataset->source)->is_stream)
        return (Verdict){"storage", "one thread reads a stream; unpack it, or use stoker pack"};
    if (busy < 1 - IDLE_SHARE)
        return (Verdict){"consumer", "workers wait for batches to be taken; raise --prefetch or "
                                     "--batch-size, or lower --workers"};
    if (reading > MAX(decoding, transforming))
        return (Verdict){"storage", storage_advice(dataset)};
    Verdict verdict = decoding > transforming ? (Verdict){"decode", decode_advice(dataset)}
                                              : (Verdict){"transform", transform_advice(settings)};
    if (totals->threads < machine_usable_cpus())
        verdict.advice = "CPUs are unused; raise --workers";
    return verdict;
}
