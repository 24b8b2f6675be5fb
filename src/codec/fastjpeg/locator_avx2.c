/* Each Huffman step waits for the one before, so several lanes walk the stream side by side. Only
 * the first starts at a known place. The others guess; a wrong guess falls into step with the true
 * path after some blocks, and a lane is believed only from a block that the lane before it reached
 * in the same state. */
#include "codec/fastjpeg/locator.h"

#include "codec/fastjpeg/vector.h"

/* A cursor holds a state, and above that a position from the batch's base. A mark is a cursor
 * between two blocks. */
enum {
    POSITION_SHIFT = SKIP_BITS_SHIFT,
    STATE_MASK = (1 << POSITION_SHIFT) - 1,
    STATE_OVERRUN = BLOCK_SIZE + 1, /* and all from there up to ADVANCE_END_OF_BLOCK */
    MIN_STRETCH = 640, /* bits between the starts of lanes; under this, one lane is quicker */
    MAX_STRETCH = 32768,
    BITS_A_ROUND = 40, /* on the high side */
    FEW_ROUNDS = 12,
};

_Static_assert(STREAM_PADDING > MAX_ROUNDS * (ROUND_STEPS + 1) * MAX_SYMBOL_BITS / 8,
               "a lane that starts at the stream's end stays in its padding");
_Static_assert(UINT32_MAX >> POSITION_SHIFT > LOCATOR_LANES * MAX_STRETCH + STREAM_PADDING * 8,
               "a batch's positions fit in a cursor");

/* One run of the lanes. */
typedef struct {
    Locator *locator;
    const uint8_t *bytes;
    uint32_t base; /* the position of `bytes` in the stream */
    int lanes;     /* all, or 1 */
    int rounds_left;
} LaneGroup;

/* The MCUs that are still to be found in one restart interval. */
typedef struct {
    SeekPoint *points;
    int next, end; /* points[next] is known */
    int interval_end;
    uint32_t end_position; /* of the interval */
} Goal;

void locator_prepare(Locator *locator, const JpegFrame *frame, const Coding *codings, bool narrow) {
    locator->frame = frame;
    locator->codings = codings;
    locator->set_bits[0] = 0;
    for (unsigned byte = 1; byte < 256; byte++)
        locator->set_bits[byte] = locator->set_bits[byte & (byte - 1)] << 8 | __builtin_ctz(byte);
    skip_steps_build(&locator->table, codings, frame->coding_count, narrow);
    const uint8_t *steps = locator->table.steps;
    for (int block = 0; block < frame->mcu_blocks; block++) {
        int first = block * BLOCK_STATES, next = (block + 1) % frame->mcu_blocks;
        const uint16_t *own = locator->table.selectors[frame->block_coding[block]];
        for (int state = 0; state < BLOCK_SIZE; state++) {
            locator->tables[first + state] = steps + own[part_at(state, SKIP_LEAD)];
            locator->transitions[first + state] = 0;
        }
        /* The step after a block's end is the next block's first. */
        uint16_t following = locator->table.selectors[frame->block_coding[next]][PART_FIRST];
        for (int state = first + BLOCK_SIZE; state < first + BLOCK_STATES; state++) {
            locator->tables[state] = steps + following;
            locator->transitions[state] = next * BLOCK_STATES - state;
        }
    }
}

static uint32_t position_of(uint32_t cursor) {
    return cursor >> POSITION_SHIFT;
}

static uint32_t state_of(uint32_t cursor) {
    return cursor & STATE_MASK;
}

static bool follows_overrun(uint32_t mark) {
    return state_of(mark) % BLOCK_STATES - STATE_OVERRUN < ADVANCE_END_OF_BLOCK - STATE_OVERRUN;
}

/* Takes the one symbol that a table had no step for. A bad code ends the block as an overrun. */
__attribute__((noinline, cold)) static uint32_t
take_long_symbol(const Locator *locator, const uint8_t *bytes, uint32_t cursor) {
    uint32_t block = state_of(cursor) / BLOCK_STATES, coefficient = state_of(cursor) % BLOCK_STATES;
    const Coding *coding = &locator->codings[locator->frame->block_coding[block]];
    Symbol symbol =
        code_read(coefficient ? &coding->ac : &coding->dc, peek_bits(bytes, position_of(cursor)));
    if (symbol.advance == 0)
        return cursor + (1 << POSITION_SHIFT) + STATE_OVERRUN - coefficient;
    return cursor + ((symbol.length + symbol.size) << POSITION_SHIFT) + symbol.advance;
}

INLINE void run_rounds(Locator *locator, const uint8_t *bytes, int lanes, int rounds) {
    uint32_t cursors[LOCATOR_LANES];
    uint64_t bits[LOCATOR_LANES];
    UNROLLED
    for (int lane = 0; lane < lanes; lane++)
        cursors[lane] = locator->cursors[lane];
    uint32_t *trail = locator->trails[0], *end = trail + rounds * ROUND_STEPS;
    for (; trail < end; trail += ROUND_STEPS) {
        UNROLLED
        for (int lane = 0; lane < lanes; lane++)
            bits[lane] = peek_bits(bytes, position_of(cursors[lane]));
        UNROLLED
        for (int i = 0; i < ROUND_STEPS; i++) {
            UNROLLED
            for (int lane = 0; lane < lanes; lane++) {
                trail[lane * TRAIL_SIZE + i] = cursors[lane];
                size_t state = state_of(cursors[lane]);
                cursors[lane] += locator->transitions[state];
                uint32_t step = skip_step(locator->tables[state], bits[lane]);
                /* Keeps the transition's addition out of the wait for the step. */
                __asm__("" : "+r"(step), "+r"(cursors[lane]));
                cursors[lane] += step;
                bits[lane] <<= step >> SKIP_BITS_SHIFT;
                if (i == ROUND_STEPS - 1 && __builtin_expect(step == 0, 0))
                    cursors[lane] = take_long_symbol(locator, bytes, cursors[lane]);
            }
        }
    }
    UNROLLED
    for (int lane = 0; lane < lanes; lane++)
        locator->cursors[lane] = cursors[lane];
}

/* Apart, so that the lanes get all the registers. */
__attribute__((noinline)) static void run_all(Locator *locator, const uint8_t *bytes, int rounds) {
    run_rounds(locator, bytes, LOCATOR_LANES, rounds);
}

/* Adds the marks among a lane's latest `count` cursors to its others. */
static void keep_marks(Locator *locator, int lane, int count) {
    const uint32_t *trail = locator->trails[lane];
    uint32_t *marks = locator->marks + locator->marks_ends[lane];
    for (int i = 0; i < count; i += 8) {
        Vector cursors = load(trail + i);
        /* Either of a state's bits 6 and 7 goes to the sign. */
        Vector ended = V(slli_epi32)(cursors | V(add_epi32)(cursors, cursors), 24);
        unsigned wanted = _bzhi_u32(V(movemask_ps)((__m256)ended), count - i);
        Vector order = V(cvtepu8_epi32)(_mm_loadu_si64(&locator->set_bits[wanted]));
        store(marks, V(permutevar8x32_epi32)(cursors, order));
        marks += __builtin_popcount(wanted);
    }
    locator->marks_ends[lane] = (int)(marks - locator->marks);
}

/* False once the batch has had all its rounds. */
static bool advance(LaneGroup *batch, int rounds) {
    Locator *locator = batch->locator;
    rounds = MIN(rounds, batch->rounds_left);
    batch->rounds_left -= rounds;
    for (int left = rounds; left > 0; left -= TRAIL_ROUNDS) {
        int now = MIN(left, TRAIL_ROUNDS);
        if (batch->lanes == 1)
            run_rounds(locator, batch->bytes, 1, now);
        else
            run_all(locator, batch->bytes, now);
        for (int lane = 0; lane < batch->lanes; lane++)
            keep_marks(locator, lane, now * ROUND_STEPS);
    }
    return rounds > 0;
}

static LaneGroup start_batch(Locator *locator, const BitStream *stream, const uint32_t *positions,
                             int lanes) {
    uint32_t base = positions[0] & ~7U;
    uint32_t between_mcus = (locator->frame->mcu_blocks - 1) * BLOCK_STATES + BLOCK_SIZE;
    for (int lane = 0; lane < lanes; lane++) {
        locator->cursors[lane] = (positions[lane] - base) << POSITION_SHIFT | between_mcus;
        locator->marks_ends[lane] = lane * LANE_MARKS;
    }
    return (LaneGroup){locator, stream->bytes.data + base / 8, base, lanes, MAX_ROUNDS};
}

static int marks_end(const LaneGroup *batch, int lane) {
    return batch->locator->marks_ends[lane];
}

/* Runs all lanes until `lane` is at `position` or past it. */
static void reach(LaneGroup *batch, int lane, uint32_t position) {
    for (;;) {
        int distance = (int)(position - batch->base - position_of(batch->locator->cursors[lane]));
        if (distance <= 0 || !advance(batch, distance / BITS_A_ROUND + FEW_ROUNDS))
            return;
    }
}

static inline int dc_difference(const LaneGroup *batch, const int32_t *steps, int block,
                                uint32_t mark) {
    uint64_t bits = peek_bits(batch->bytes, position_of(mark));
    int32_t step = steps[bits >> (64 - DC_STEP_BITS)];
    if (__builtin_expect(step != 0, 1))
        return (int)(bits >> (step & 63)) + (step >> 8);
    const Locator *locator = batch->locator;
    return symbol_value(code_read(&locator->codings[locator->frame->block_coding[block]].dc, bits),
                        bits);
}

/* False where a predictor doesn't fit in a point. */
INLINE bool sum_predictors(const LaneGroup *batch, const uint32_t *marks, SeekPoint *points,
                           int count, int mcu_blocks) {
    const Locator *locator = batch->locator;
    int components = mcu_blocks == 1 ? 1 : MAX_COMPONENTS;
    int luma_blocks = mcu_blocks - components + 1;
    const int32_t *steps[MAX_COMPONENTS];
    unsigned sums[MAX_COMPONENTS], spread = 0;
    for (int i = 0; i < components; i++) {
        steps[i] = locator->table.dc_steps[locator->frame->block_coding[luma_blocks - 1 + i]];
        sums[i] = point_predictor(points[0], i) + POINT_DC_BIAS;
    }
    for (int mcu = 1; mcu <= count; mcu++) {
        UNROLLED
        for (int block = 0; block < mcu_blocks; block++) {
            int i = MAX(0, block - luma_blocks + 1);
            sums[i] += dc_difference(batch, steps[i], block, *marks++);
        }
        SeekPoint point = batch->base + position_of(*marks);
        for (int i = 0; i < components; i++) {
            spread |= sums[i];
            point |= (SeekPoint)sums[i] << (POINT_POSITION_BITS + i * POINT_DC_BITS);
        }
        points[mcu] = point;
    }
    return spread < 1 << POINT_DC_BITS;
}

/* Makes points of the whole MCUs between `count` marks on the true path. */
static bool add_points(const LaneGroup *batch, const uint32_t *marks, int count, Goal *goal) {
    int blocks = batch->locator->frame->mcu_blocks;
    int mcus = MIN((count - 1) / blocks, goal->end - goal->next), overruns = 0;
    for (int i = 1; i <= mcus * blocks; i++)
        overruns += follows_overrun(marks[i]);
    uint32_t reached = batch->base + position_of(marks[mcus * blocks]);
    bool leaves_bytes =
        goal->next + mcus == goal->interval_end && reached + 8 <= goal->end_position;
    if (overruns > 0 || reached > goal->end_position || leaves_bytes)
        return false;
    SeekPoint *points = goal->points + goal->next;
    /* A loop of its own for each sampling. */
    bool ok = blocks == 3   ? sum_predictors(batch, marks, points, mcus, 3)
              : blocks == 6 ? sum_predictors(batch, marks, points, mcus, 6)
              : blocks == 4 ? sum_predictors(batch, marks, points, mcus, 4)
                            : sum_predictors(batch, marks, points, mcus, 1);
    goal->next += mcus;
    if (goal->next == goal->interval_end)
        points[mcus] = point_at_restart(goal->end_position);
    return ok;
}

/* Runs until `lane`, which is on the true path from its mark `*own`, makes a mark that the next
 * lane made too. Leaves the two marks' numbers in `own` and `other`. */
static bool find_meeting(LaneGroup *batch, int lane, int *own, int *other, int enough) {
    const uint32_t *marks = batch->locator->marks;
    *other = (lane + 1) * LANE_MARKS;
    uint32_t start = position_of(marks[*other]);
    for (int span = marks_end(batch, lane) - *own; span > 1; span -= span / 2)
        *own += position_of(marks[*own + span / 2]) < start ? span / 2 : 0;
    do {
        while (*own < marks_end(batch, lane) && *other < marks_end(batch, lane + 1)) {
            if (marks[*own] == marks[*other])
                return true;
            bool behind = position_of(marks[*own]) <= position_of(marks[*other]);
            *own += behind;
            *other += !behind;
        }
    } while (marks_end(batch, lane) < enough && advance(batch, FEW_ROUNDS));
    return false;
}

/* Marks from the goal's next MCU to the end of its last. */
static int marks_wanted(const Locator *locator, const Goal *goal) {
    return (goal->end - goal->next) * locator->frame->mcu_blocks + 1;
}

/* Finds at least one MCU. */
static bool locate_alone(Locator *locator, const BitStream *stream, Goal *goal) {
    uint32_t start = point_position(goal->points[goal->next]);
    LaneGroup batch = start_batch(locator, stream, &start, 1);
    bool goes_on = true;
    while (goes_on && marks_end(&batch, 0) < marks_wanted(locator, goal))
        goes_on = advance(&batch, FEW_ROUNDS / 2);
    return add_points(&batch, locator->marks, marks_end(&batch, 0), goal);
}

/* The same, with the lanes spread over as much as the goal is likely to take. */
static bool locate_by_guessing(Locator *locator, const BitStream *stream, Goal *goal) {
    uint32_t starts[LOCATOR_LANES], first = point_position(goal->points[goal->next]);
    uint64_t likely = (uint64_t)(goal->end_position - first) * (goal->end - goal->next) /
                      (goal->interval_end - goal->next);
    uint32_t stretch = MIN(likely / LOCATOR_LANES, MAX_STRETCH);
    if (stretch < MIN_STRETCH)
        return locate_alone(locator, stream, goal);
    for (int lane = 0; lane < LOCATOR_LANES; lane++)
        starts[lane] = first + lane * stretch;
    LaneGroup batch = start_batch(locator, stream, starts, LOCATOR_LANES);

    int wanted = marks_wanted(locator, goal);
    int gathered = 0, from = 0, next_from = 0;
    for (int lane = 0;; lane++, from = next_from) {
        if (lane + 1 < LOCATOR_LANES)
            reach(&batch, lane, starts[lane + 1]);
        int to = from;
        bool met = lane + 1 < LOCATOR_LANES &&
                   find_meeting(&batch, lane, &to, &next_from, from + wanted - gathered);
        to = met ? to : marks_end(&batch, lane);
        memcpy(locator->path + gathered, locator->marks + from, (to - from) * sizeof(uint32_t));
        gathered += to - from;
        if (!met || gathered >= wanted)
            break;
    }
    if (gathered <= locator->frame->mcu_blocks) /* one MCU is longer than all the stretches */
        return locate_alone(locator, stream, goal);
    return add_points(&batch, locator->path, gathered, goal);
}

/* Short restart intervals need no guesses: each takes a lane. A goal may be left unfinished. */
static bool locate_side_by_side(Locator *locator, const BitStream *stream, Goal *goals, int count) {
    uint32_t starts[LOCATOR_LANES];
    for (int lane = 0; lane < LOCATOR_LANES; lane++) {
        const Goal *goal = &goals[MIN(lane, count - 1)];
        starts[lane] = point_position(goal->points[goal->next]);
    }
    LaneGroup batch = start_batch(locator, stream, starts, LOCATOR_LANES);
    for (int lane = 0; lane < count; lane++) {
        reach(&batch, lane, goals[lane].end_position + 1);
        int from = lane * LANE_MARKS;
        if (!add_points(&batch, locator->marks + from, marks_end(&batch, lane) - from,
                        &goals[lane]))
            return false;
    }
    return true;
}

static Goal goal_from(const JpegFrame *frame, const BitStream *stream, SeekPoint *points, int first,
                      int end) {
    int interval = first / frame->restart_interval;
    int interval_end =
        MIN((interval + 1) * frame->restart_interval, frame->mcu_columns * frame->mcu_rows);
    if (first % frame->restart_interval == 0)
        points[first] = point_at_restart(stream_interval_start(stream, interval));
    return (Goal){points, first, MIN(end, interval_end), interval_end,
                  stream_interval_start(stream, interval + 1)};
}

bool locator_run(Locator *locator, const BitStream *stream, SeekPoint *points, int first, int end) {
    while (first < end) {
        Goal goals[LOCATOR_LANES];
        int count = 0;
        do {
            goals[count] = goal_from(locator->frame, stream, points, first, end);
            first = goals[count++].end;
        } while (count < LOCATOR_LANES && first < end);
        uint32_t span = goals[count - 1].end_position - point_position(points[goals[0].next]);
        if (count > 2 && span <= LOCATOR_LANES * MAX_STRETCH &&
            !locate_side_by_side(locator, stream, goals, count))
            return false;
        for (Goal *goal = goals; goal < goals + count; goal++)
            while (goal->next < goal->end)
                if (!locate_by_guessing(locator, stream, goal))
                    return false;
    }
    return true;
}
