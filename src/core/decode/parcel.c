#include "core/decode/parcel.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "kernel/taps.h"

/* The kernels count bits and items in 32 bits. */
static const uint64_t MOST_BITS_SIZE = UINT64_C(1) << 28, MOST_SIZE = UINT64_C(1) << 31;

enum { LINE_SIZE = 64 }; /* of the cache; every part starts at one, as do the bits of each row */

_Static_assert((int)DECODE_CODE_BITS == MAX_CODE_BITS && (int)DECODE_BLOCK_SIZE == BLOCK_SIZE,
               "the kernels know JPEG as the parser does");

/* The bytes so far of a parcel, and of its scratch memory. */
typedef struct {
    uint64_t parcel, scratch;
} Sizes;

static uint32_t reserve(uint64_t *total, uint64_t size) {
    uint64_t offset = *total;
    *total += ROUND_UP(size, LINE_SIZE);
    return (uint32_t)offset;
}

static void describe_frame(DecodeJob *job, const JpegExcerpt *excerpt) {
    const JpegFrame *frame = excerpt->frame;
    Rect region = excerpt->region, mcus = excerpt->mcus;
    int step = excerpt->grid.step, before = mcus.left % step; /* runs start at points */
    *job = (DecodeJob){.width = frame->width,
                       .height = frame->height,
                       .components = frame->component_count,
                       .across = frame->components[0].across,
                       .down = frame->components[0].down,
                       .mcu_blocks = frame->mcu_blocks,
                       .mcu_columns = frame->mcu_columns,
                       .restart_interval = frame->restart_interval,
                       .region = {region.left, region.top, region.width, region.height},
                       .mcus = {mcus.left - before, mcus.top, mcus.width + before, mcus.height},
                       .mirrors_x = excerpt->mirrors_x,
                       .mirrors_y = excerpt->mirrors_y,
                       .swaps_axes = excerpt->swaps_axes,
                       .step = step,
                       .runs_across = DIVIDE_UP(mcus.width + before, step)};
    for (int block = 0; block < frame->mcu_blocks; block++)
        job->block_codings |= (uint32_t)frame->block_coding[block] << 2 * block;
    for (int i = 0; i < frame->component_count; i++)
        memcpy(job->quantisers[i], frame->components[i].quantiser, BLOCK_SIZE);
}

/* The place in the grid of the first point of a row of the job's MCUs. */
static size_t first_point(const DecodeJob *job, int row) {
    return (size_t)(job->mcus.top + row) * DIVIDE_UP(job->mcu_columns, job->step) +
           job->mcus.left / job->step;
}

static SeekPoint point_of(const JpegExcerpt *excerpt, size_t number) {
    return load_le64(excerpt->grid.points + number * sizeof(SeekPoint));
}

/* Only the bytes between a row's first point and the one behind its last run are sent. Returns
 * their sum. */
static uint64_t find_rows(ParcelPlan *plan, Arena *arena) {
    const DecodeJob *job = &plan->job;
    const JpegExcerpt *excerpt = plan->excerpt;
    size_t count = (size_t)excerpt->frame->mcu_rows * DIVIDE_UP(job->mcu_columns, job->step);
    Interval *rows = arena_alloc(arena, job->mcus.height * sizeof *rows);
    uint64_t total = 0;
    for (int row = 0; row < job->mcus.height; row++) {
        size_t first = first_point(job, row), behind = first + job->runs_across;
        size_t begin = point_position(point_of(excerpt, first)) / 8, end = excerpt->bits.size;
        if (behind < count)
            end = MIN(end, DIVIDE_UP(point_position(point_of(excerpt, behind)), 8));
        rows[row] = (Interval){(int)MIN(begin, end), (int)end};
        total += ROUND_UP(rows[row].end - rows[row].begin, LINE_SIZE);
    }
    plan->rows = rows;
    return total;
}

static size_t table_size(const DecodeAxis *axis) {
    return (size_t)(TAPS_WEIGHT_ROWS + axis->longest) * axis->count * sizeof(int32_t);
}

static const int32_t *make_table(DecodeAxis *planned, const Axis *axis, Arena *arena) {
    bool is_nearest = axis->filter == FILTER_NEAREST;
    ExactTaps taps = is_nearest ? (ExactTaps){.longest = 1, .first = axis_nearest(axis, arena)}
                                : exact_taps(axis, arena);
    planned->longest = taps.longest;
    size_t count = axis->count;
    int32_t *table = arena_alloc(arena, table_size(planned));
    for (size_t i = 0; i < count; i++) {
        table[TAPS_FIRST_ROW * count + i] = taps.first[i];
        table[TAPS_LENGTH_ROW * count + i] = is_nearest ? 1 : taps.length[i];
        for (int tap = 0; tap < taps.longest; tap++)
            table[(TAPS_WEIGHT_ROWS + tap) * count + i] =
                round_weight(is_nearest ? 1 : taps.weights[i * taps.longest + tap]);
    }
    return table;
}

static void plan_axis(ParcelPlan *plan, int number, Axis axis, bool is_flipped, Sizes *sizes,
                      Arena *arena) {
    DecodeAxis *planned = &plan->job.axes[number];
    *planned = (DecodeAxis){.sampling = axis_sampling(&axis),
                            .source = axis.filter == FILTER_BILINEAR  ? TAPS_TRIANGLE
                                      : axis.filter == FILTER_BICUBIC ? TAPS_CUBIC
                                                                      : TAPS_SENT,
                            .start = axis.start,
                            .count = axis.count,
                            .is_flipped = is_flipped};
    plan->taps[number] = NULL;
    if (planned->source == TAPS_SENT) {
        plan->taps[number] = make_table(planned, &axis, arena);
        planned->table = reserve(&sizes->parcel, table_size(planned));
        return;
    }
    planned->origin = axis_source_span(&axis).begin;
    planned->longest = (int)(2 * planned->sampling.radius) + 2;
    planned->table = reserve(&sizes->scratch, table_size(planned));
    plan->job.items[DECODE_TAPS] += axis.count;
}

/* Each of two areas holds one result, and later another. */
static void plan_pixels(DecodeJob *job, uint64_t *scratch) {
    uint64_t mcus = (uint64_t)job->mcus.width * job->mcus.height, blocks = mcus * job->mcu_blocks;
    uint64_t pixels = (uint64_t)job->region.width * job->region.height;
    uint64_t lines = job->first_axis ? (uint64_t)upright_width(job) : pixels / upright_width(job);
    uint64_t between = lines * job->axes[job->first_axis].count;
    uint64_t coefficients = blocks * BLOCK_SIZE * sizeof(int16_t);
    job->coefficients = reserve(scratch, MAX(coefficients, pixels * sizeof(uint32_t)));
    job->planes[0] = reserve(scratch, MAX(blocks * BLOCK_SIZE, between * sizeof(uint32_t)));
    job->planes[1] = job->planes[0] + mcus * job->across * job->down * BLOCK_SIZE;
    job->planes[2] = job->planes[1] + mcus * BLOCK_SIZE;
    job->items[DECODE_CLEAR] = coefficients / DECODE_CLEARED_SIZE;
    job->items[DECODE_IDCT] = blocks;
    job->items[DECODE_COLOR] = pixels;
    job->items[DECODE_FIRST_PASS] = between;
    job->items[DECODE_SECOND_PASS] = (uint32_t)job->axes[0].count * job->axes[1].count;
}

bool parcel_plan(ParcelPlan *plan, const ParcelRequest *request, Arena *arena) {
    DecodeJob *job = &plan->job;
    const Resize *resize = &request->resize;
    plan->excerpt = &request->excerpt;
    describe_frame(job, plan->excerpt);
    job->channels = request->channels;
    job->first_axis = runs_rows_first(resize);

    Sizes sizes = {0};
    size_t codes = 2 * (size_t)plan->excerpt->frame->coding_count;
    job->items[DECODE_TABLES] = codes << DECODE_LOOKUP_BITS;
    job->items[DECODE_HUFFMAN] = job->runs_across * job->mcus.height;
    reserve(&sizes.parcel, sizeof *job);
    job->codes = reserve(&sizes.parcel, codes * sizeof(DecodeCode));
    job->points = reserve(&sizes.parcel, job->items[DECODE_HUFFMAN] * sizeof(DecodePoint));
    plan_axis(plan, 0, horizontal_axis(resize), request->flip_x, &sizes, arena);
    plan_axis(plan, 1, vertical_axis(resize), request->flip_y, &sizes, arena);
    uint64_t bits_size = find_rows(plan, arena);
    job->last_word = bits_size / sizeof(uint32_t);
    job->bits = reserve(&sizes.parcel, bits_size + 2 * sizeof(uint32_t));
    job->lookups = reserve(&sizes.scratch, job->items[DECODE_TABLES] * sizeof(uint16_t));
    plan_pixels(job, &sizes.scratch);
    job->size = ROUND_UP(sizes.parcel, PARCEL_ALIGNMENT);
    job->scratch_size = ROUND_UP(sizes.scratch, PARCEL_ALIGNMENT);
    return bits_size < MOST_BITS_SIZE && MAX(sizes.parcel, sizes.scratch) < MOST_SIZE;
}

static void write_code(DecodeCode *out, const Code *code) {
    for (int i = 0; i < MAX_CODE_BITS; i++) {
        out->limit[i] = code->limit[i];
        out->offset[i] = code->offset[i];
    }
    memcpy(out->symbols, code->spec + MAX_CODE_BITS, sizeof out->symbols);
}

/* Whole lines. Only the GPU reads them, so they needn't be fetched first, nor stay in the cache. */
static void send_lines(uint8_t *out, const uint8_t *in, size_t size) {
#ifdef __SSE2__
    for (size_t i = 0; i < size; i += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(out + i), _mm_loadu_si128((const __m128i *)(in + i)));
#else
    memcpy(out, in, size);
#endif
}

static void write_rows(const ParcelPlan *plan, DecodePoint *points, uint8_t *bits) {
    const JpegExcerpt *excerpt = plan->excerpt;
    const int runs = plan->job.runs_across;
    uint32_t written = 0;
    for (int row = 0; row < plan->job.mcus.height; row++) {
        Interval span = plan->rows[row];
        size_t first = first_point(&plan->job, row);
        uint32_t moved = (written - span.begin) * 8;
        for (int run = 0; run < runs; run++) {
            SeekPoint point = point_of(excerpt, first + run);
            *points++ = (DecodePoint){point_position(point) + moved,
                                      {(int16_t)point_predictor(point, 0),
                                       (int16_t)point_predictor(point, 1),
                                       (int16_t)point_predictor(point, 2)}};
        }
        uint32_t size = ROUND_UP(span.end - span.begin, LINE_SIZE);
        send_lines(bits + written, excerpt->bits.data + span.begin, size);
        written += size;
    }
    memset(bits + written, 0, 2 * sizeof(uint32_t));
#ifdef __SSE2__
    _mm_sfence(); /* before the row is marked as done */
#endif
}

ParcelTicket parcel_write(const ParcelPlan *plan, DecodeBatch *batch, uint64_t offset,
                          uint64_t scratch) {
    const DecodeJob *job = &plan->job;
    uint8_t *parcel = (uint8_t *)batch + offset;
    *(DecodeJob *)parcel = *job;
    ((DecodeJob *)parcel)->scratch = scratch;
    DecodeCode *codes = (DecodeCode *)(parcel + job->codes);
    for (int i = 0; i < plan->excerpt->frame->coding_count; i++) {
        write_code(codes++, &plan->excerpt->codings[i].dc);
        write_code(codes++, &plan->excerpt->codings[i].ac);
    }
    for (size_t i = 0; i < COUNT_OF(plan->taps); i++)
        if (plan->taps[i])
            memcpy(parcel + job->axes[i].table, plan->taps[i], table_size(&job->axes[i]));
    write_rows(plan, (DecodePoint *)(parcel + job->points), parcel + job->bits);

    ParcelTicket ticket = {.parcel = offset};
    for (DecodeStage stage = 0; stage < DECODE_STAGES; stage++)
        ticket.blocks[stage] =
            DIVIDE_UP(job->items[stage], DECODE_THREADS * decode_thread_items(stage));
    return ticket;
}

void parcel_list(DecodeBatch *batch, const ParcelTicket *ticket, uint32_t row) {
    DecodeEntry *entry = (DecodeEntry *)decode_entries(batch) + batch->entry_count++;
    *entry = (DecodeEntry){.parcel = ticket->parcel, .target = batch->target_count - 1, .row = row};
    for (DecodeStage stage = 0; stage < DECODE_STAGES; stage++) {
        entry->first_blocks[stage] = batch->blocks[stage];
        batch->blocks[stage] += ticket->blocks[stage];
    }
}
