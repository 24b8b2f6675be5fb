/* Rows are cut into jobs that start at points. Several lanes decode a job each, side by side and
 * without branches; a finished job is transformed while its coefficients are in the nearest cache.
 */
#include "codec/fastjpeg/blocks.h"

#include "codec/fastjpeg/vector.h"

enum {
    SHORT_JOB_BLOCKS = 24,
    ROUND_STEPS = 56 / MAX_VALUE_STEP_BITS, /* a refill brings 56 bits or more */
    RESTING_PLACE = LANE_SIZE - BLOCK_SIZE + 1,
};

_Static_assert(STREAM_PADDING > LANE_SIZE * MAX_SYMBOL_BITS / 8,
               "a lane that starts at the stream's end stays in its padding");

/* Part of a row of MCUs, within one restart interval. */
typedef struct {
    int row, left, right; /* `right` is behind it; a lane without a job has left == right */
    SeekPoint start;
} Job;

typedef struct {
    BlockDecoder *decoder;
    const BlockRequest *request;
    int row, column; /* the first MCU that no job has yet */
    Job jobs[BLOCK_LANES];
    int busy;
} Schedule;

void blocks_prepare(BlockDecoder *decoder, const JpegFrame *frame, const Coding *codings,
                    bool narrow) {
    decoder->frame = frame;
    decoder->codings = codings;
    value_steps_build(&decoder->table, codings, frame->coding_count, narrow);
    int known = frame->mcu_blocks * BLOCK_SIZE;
    for (int at = 0; at < known; at++)
        decoder->selectors[at] = decoder->table.selectors[frame->block_coding[at / BLOCK_SIZE]]
                                                         [part_at(at % BLOCK_SIZE, VALUE_LEAD)];
    for (; known < LANE_SIZE; known *= 2)
        memcpy(decoder->selectors + known, decoder->selectors,
               MIN(known, LANE_SIZE - known) * sizeof(uint16_t));
    for (int block = 0; block < LANE_BLOCKS; block += frame->mcu_blocks)
        memcpy(decoder->block_coding + block, frame->block_coding, MAX_MCU_BLOCKS);
    /* A resting lane sees only zeros, and takes a step that shifts by 64, which does nothing. */
    decoder->selectors[RESTING_PLACE] = SPARE_STEP;
    decoder->table.steps[SPARE_STEP].bits = 64;
}

static uint64_t refill(const uint8_t **from, uint64_t bits) {
    uint64_t taken = _tzcnt_u64(bits);
    *from += taken >> 3;
    return (load_be64(*from) | 1) << (taken & 7);
}

/* Runs until a lane is at its job's end, or at a symbol that has no step, and returns that lane. */
__attribute__((noinline)) static int run_lanes(BlockDecoder *decoder) {
    uint64_t bits[BLOCK_LANES];
    size_t at[BLOCK_LANES];
    int stopped;
    UNROLLED
    for (int lane = 0; lane < BLOCK_LANES; lane++) {
        bits[lane] = decoder->lanes[lane].bits;
        at[lane] = decoder->lanes[lane].at;
    }
    for (;;) {
        UNROLLED
        for (int lane = 0; lane < BLOCK_LANES; lane++) {
            stopped = lane;
            if (__builtin_expect(at[lane] >= decoder->lanes[lane].end, 0))
                goto stop;
            bits[lane] = refill(&decoder->lanes[lane].from, bits[lane]);
        }
        UNROLLED
        for (int i = 0; i < ROUND_STEPS; i++) {
            UNROLLED
            for (int lane = 0; lane < BLOCK_LANES; lane++) {
                size_t index = step_index(decoder->selectors[at[lane]], bits[lane]);
                uint64_t taken = decoder->table.steps[index].bits, before = bits[lane];
                stopped = lane;
                if (__builtin_expect(taken == 0, 0))
                    goto stop;
                bits[lane] <<= taken & 63;
                __m128i lead = _mm_cvtepi8_epi16(_mm_loadu_si64(decoder->table.steps[index].lead));
                _mm_storeu_si64(&decoder->coefficients[lane][at[lane]], lead);
                at[lane] |= decoder->table.fill[index];
                at[lane] += decoder->table.steps[index].advance;
                decoder->coefficients[lane][at[lane] - 1] =
                    (int16_t)((before >> (-taken & 63)) + decoder->table.steps[index].bias);
            }
        }
    }
stop:
    UNROLLED
    for (int lane = 0; lane < BLOCK_LANES; lane++) {
        decoder->lanes[lane].bits = bits[lane];
        decoder->lanes[lane].at = at[lane];
    }
    return stopped;
}

static bool take_long_symbol(BlockDecoder *decoder, int number) {
    Lane *lane = &decoder->lanes[number];
    const Coding *coding = &decoder->codings[decoder->block_coding[lane->at / BLOCK_SIZE]];
    uint64_t bits = refill(&lane->from, lane->bits);
    Symbol symbol = code_read(lane->at % BLOCK_SIZE ? &coding->ac : &coding->dc, bits);
    if (symbol.advance == 0)
        return false;
    lane->at = symbol.advance == ADVANCE_END_OF_BLOCK ? ROUND_UP(lane->at, BLOCK_SIZE)
                                                      : lane->at + symbol.advance;
    decoder->coefficients[number][lane->at - 1] = (int16_t)symbol_value(symbol, bits);
    lane->bits = bits << (symbol.length + symbol.size);
    return true;
}

/* A whole number of steps between points. Long jobs cost least, but the last ones are short, so
 * that the lanes end together. */
static int choose_job_mcus(const Schedule *schedule) {
    Rect mcus = schedule->request->mcus;
    int blocks = schedule->decoder->frame->mcu_blocks, step = schedule->request->grid.step;
    int remaining =
        (mcus.top + mcus.height - schedule->row) * mcus.width - (schedule->column - mcus.left);
    int least = MIN(SHORT_JOB_BLOCKS / blocks, DIVIDE_UP(mcus.width * mcus.height, BLOCK_LANES));
    int wanted = MAX(remaining / BLOCK_LANES, least);
    return MIN(DIVIDE_UP(wanted, step), MAX_JOB_BLOCKS / blocks / step) * step;
}

/* Starts at the nearest point or restart that isn't behind the next MCU. */
static Job next_job(Schedule *schedule) {
    const JpegFrame *frame = schedule->decoder->frame;
    const BlockRequest *request = schedule->request;
    int step = request->grid.step, row = schedule->row, row_start = row * frame->mcu_columns;
    int interval = (row_start + schedule->column) / frame->restart_interval;
    int restart = interval * frame->restart_interval - row_start;
    int point = schedule->column / step, right = request->mcus.left + request->mcus.width;

    Job job = {row, MAX(point * step, restart), 0,
               point_at_restart(stream_interval_start(request->stream, interval))};
    if (job.left > restart) {
        size_t number = (size_t)row * DIVIDE_UP(frame->mcu_columns, step) + point;
        job.start = load_le64(request->grid.points + number * sizeof(SeekPoint));
    }
    job.right = MIN(
        right, MIN(point * step + choose_job_mcus(schedule), restart + frame->restart_interval));
    schedule->row += job.right == right;
    schedule->column = job.right == right ? request->mcus.left : job.right;
    return job;
}

static void give_job(Schedule *schedule, int number) {
    const BlockRequest *request = schedule->request;
    const Buffer *bytes = &request->stream->bytes;
    Lane *lane = &schedule->decoder->lanes[number];
    if (schedule->row == request->mcus.top + request->mcus.height) {
        static const uint8_t ZEROS[8];
        *lane = (Lane){1, ZEROS, RESTING_PLACE, SIZE_MAX};
        return;
    }
    Job job = schedule->jobs[number] = next_job(schedule);
    size_t position = MIN(point_position(job.start), bytes->size * 8);
    size_t blocks = (job.right - job.left) * schedule->decoder->frame->mcu_blocks;
    *lane = (Lane){1U << (position & 7), bytes->data + position / 8, 0, blocks * BLOCK_SIZE};
    schedule->busy++;
}

static void add_predictors(const JpegFrame *frame, const Job *job, int16_t *dc) {
    int luma_blocks = frame->components[0].across * frame->components[0].down;
    int luma = point_predictor(job->start, 0);
    int blue = point_predictor(job->start, 1), red = point_predictor(job->start, 2);
    for (int column = job->left; column < job->right; column++) {
        for (int block = 0; block < luma_blocks; block++, dc += BLOCK_SIZE)
            *dc = (int16_t)(luma += *dc);
        if (frame->component_count > 1) {
            dc[0] = (int16_t)(blue += dc[0]);
            dc[BLOCK_SIZE] = (int16_t)(red += dc[BLOCK_SIZE]);
            dc += 2 * BLOCK_SIZE;
        }
    }
}

static bool transform_job(const Schedule *schedule, const Job *job, int16_t *coefficients) {
    const JpegFrame *frame = schedule->decoder->frame;
    add_predictors(frame, job, coefficients);
    bool ok = true;
    for (int i = 0; i < frame->component_count; i++) {
        const Component *component = &frame->components[i];
        const Plane *plane = &schedule->request->planes[i];
        int across = component->across, first = job->left * across;
        int left = MAX(first, plane->blocks.left);
        int right = MIN(job->right * across, plane->blocks.left + plane->blocks.width);
        for (int y = 0; y < component->down && left < right; y++) {
            int row = job->row * component->down + y;
            if (row < plane->blocks.top || row >= plane->blocks.top + plane->blocks.height)
                continue;
            int block = ((left - first) >> (across - 1)) * frame->mcu_blocks +
                        component->first_block + y * across;
            BlockRun run = {coefficients + block * BLOCK_SIZE, across,
                            frame->mcu_blocks * BLOCK_SIZE, right - left,
                            plane_at(plane, left * plane->block_width, row * plane->block_height)};
            ok &= plane->block_height == BLOCK_SIDE ? schedule->request->inverse_dct(plane, &run)
                                                    : reduced_dct_avx2(plane, &run);
        }
    }
    return ok;
}

static void clear_lane(BlockDecoder *decoder, int number) {
    memset(decoder->coefficients[number], 0,
           (decoder->lanes[number].at + VALUE_LEAD) * sizeof(int16_t));
}

bool blocks_decode(BlockDecoder *decoder, const BlockRequest *request) {
    Schedule schedule = {.decoder = decoder,
                         .request = request,
                         .row = request->mcus.top,
                         .column = request->mcus.left};
    for (int lane = 0; lane < BLOCK_LANES; lane++)
        give_job(&schedule, lane);
    bool ok = true;
    while (ok && schedule.busy > 0) {
        int lane = run_lanes(decoder);
        if (decoder->lanes[lane].at < decoder->lanes[lane].end) {
            ok = take_long_symbol(decoder, lane);
            continue;
        }
        ok = transform_job(&schedule, &schedule.jobs[lane], decoder->coefficients[lane]);
        clear_lane(decoder, lane);
        schedule.busy--;
        give_job(&schedule, lane);
    }
    for (int lane = 0; !ok && lane < BLOCK_LANES; lane++)
        clear_lane(decoder, lane);
    return ok;
}
