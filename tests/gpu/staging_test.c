#include <criterion/criterion.h>
#include <criterion/redirect.h>

#include "gpu/double.h"
#include "gpu/drill.h"

static const Drill STEADY = {DEVICE_FINISHES, .batches = 14, .slots = 3, .same_shapes = true};
static const Drill VARIED = {DEVICE_FINISHES, .batches = 14, .slots = 3, .held = 1};
static const Drill HOARDING = {DEVICE_FINISHES, 14, .slots = 8, .held = 6, .discard_every = 2};
static const Drill DROPPING = {DEVICE_FINISHES, .batches = 14, .slots = 3, .discard_every = 1};
static const Drill COPYING_BACK = {DEVICE_FINISHES, .batches = 14, .slots = 3, .copies_back = true};
static const Drill DECODING = {DEVICE_FINISHES, 14, .slots = 3, .held = 1, .decodes = true};
static const Drill PINNED = {DEVICE_PINS, .batches = 14, .slots = 3, .held = 1};

static void expect_clean_end(void) {
    cr_assert_eq(double_record()->faults, 0, "%s", double_record()->fault);
    cr_assert_eq(double_record()->live_objects, 0);
}

static void expect_success(DoubleScript script, Drill drill) {
    DrillResult result = drill_run(double_start(script), drill);
    int submitted = drill.stop_after ? drill.stop_after : drill.batches;
    cr_assert_eq(result.error.kind, ERROR_NONE, "%s", result.error.message);
    cr_assert_eq(result.wrong, 0, "seed %d", (int)drill.seed);
    cr_assert_eq(result.right,
                 submitted - (drill.discard_every ? submitted / drill.discard_every : 0));
    expect_clean_end();
}

static bool goes_wrong(DoubleScript script, Drill drill) {
    return drill_run(double_start(script), drill).wrong > 0 || double_record()->faults > 0;
}

Test(staging, the_kernel_gives_the_bytes_of_the_element_code) {
    for (Drill drill = VARIED; drill.seed < 50; drill.seed++)
        expect_success((DoubleScript){0}, drill);
}

Test(staging, parcels_and_pixels_share_a_batch) {
    for (Drill drill = DECODING; drill.seed < 4; drill.seed++) {
        drill.slots = drill.seed % 2 ? 3 : drill.batches;
        expect_success((DoubleScript){0}, drill);
        cr_assert_gt(double_record()->decoded_rows, (size_t)drill.batches);
    }
}

Test(staging, the_pool_is_fixed_and_only_uint8_crosses_the_bus) {
    expect_success((DoubleScript){0}, STEADY);
    size_t view = 3 * 3 * 20 * 24 + core_job_size(3);
    cr_assert_eq(double_record()->bytes_to_device, STEADY.batches * (2 * view + 2000));
    cr_assert_eq(double_record()->allocations, DEVICE_AHEAD + 2);
    cr_assert_eq(double_record()->launches, 2 * STEADY.batches);
}

Test(staging, the_host_waits_only_at_the_end_while_slots_last) {
    Drill drill = STEADY;
    drill.slots = drill.batches;
    expect_success((DoubleScript){0}, drill);
    cr_assert_leq(double_record()->host_waits, 3, "once for each stream");
}

Test(staging, any_number_of_batches_may_be_held_or_dropped) {
    expect_success((DoubleScript){0}, HOARDING);
    Drill all = STEADY;
    all.held = all.batches;
    expect_success((DoubleScript){0}, all);
}

Test(staging, results_can_be_copied_back) {
    expect_success((DoubleScript){0}, COPYING_BACK);
    Drill dropping = HOARDING;
    dropping.copies_back = true;
    expect_success((DoubleScript){0}, dropping);
}

Test(staging, copies_back_land_in_pinned_memory_that_is_reused) {
    Drill drill = STEADY;
    expect_success((DoubleScript){0}, drill);
    cr_assert_eq(double_record()->host_allocations, 0);
    drill.copies_back = true;
    expect_success((DoubleScript){0}, drill);
    cr_assert_eq(double_record()->host_allocations, DEVICE_AHEAD + 2);
}

Test(staging, a_pinned_slot_waits_for_the_consumers_streams) {
    expect_success((DoubleScript){0}, PINNED);
    cr_assert_eq(double_record()->allocations, 0);
}

Test(staging, batches_outlast_a_stop_at_any_point) {
    for (Drill drill = VARIED; ++drill.stop_after <= drill.batches;)
        expect_success((DoubleScript){0}, drill);
}

Test(staging, a_ring_that_cannot_be_locked_is_staged, .init = cr_redirect_stderr) {
    expect_success((DoubleScript){.register_status = GPU_OUT_OF_MEMORY}, VARIED);
    cr_assert_stderr_eq_str(
        "stoker: can't page-lock the ring (out of memory), so batches reach the "
        "GPU through pinned buffers, at the cost of a copy\n");
}

Test(staging, removing_any_wait_between_streams_is_noticed) {
    static const struct {
        DoubleWait wait;
        const Drill *drill;
    } CASES[] = {
        {{DRILL_CORE_STREAM, DRILL_COPY_STREAM}, &COPYING_BACK},
        {{DRILL_CONSUMER_STREAM, DRILL_CORE_STREAM}, &STEADY},
        {{DRILL_RELEASE_STREAM, DRILL_CONSUMER_STREAM}, &STEADY},
        {{DRILL_COPY_STREAM, DRILL_RELEASE_STREAM}, &STEADY},
        {{DRILL_RELEASE_STREAM, DRILL_CORE_STREAM}, &DROPPING},
        {{DRILL_COPY_STREAM, DRILL_CORE_STREAM}, &DECODING},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        expect_success((DoubleScript){0}, *CASES[i].drill);
        cr_expect(goes_wrong((DoubleScript){.drops_wait = true, .dropped_wait = CASES[i].wait},
                             *CASES[i].drill),
                  "case %zu", i);
    }
}

Test(staging, removing_the_hosts_waits_is_noticed, .init = cr_redirect_stderr) {
    DoubleScript hasty = {.drops_host_waits = true};
    cr_expect(goes_wrong(hasty, STEADY), "a slot");
    cr_expect(goes_wrong(hasty, PINNED), "a pinned slot");
    hasty.register_status = GPU_OUT_OF_MEMORY;
    cr_expect(goes_wrong(hasty, STEADY), "a pinned buffer");
}

static void fail_each_call(Drill drill) {
    expect_success((DoubleScript){0}, drill);
    int calls = double_record()->calls;
    int reported = 0;
    for (int i = 0; i < 2 * calls; i++) {
        DoubleScript script = {.failing_call = 1 + i / 2, .keeps_failing = i % 2};
        DrillResult result = drill_run(double_start(script), drill);
        cr_assert_eq(result.wrong, 0, "call %d", script.failing_call);
        cr_assert_eq(double_record()->live_objects, 0, "call %d", script.failing_call);
        cr_assert_eq(double_record()->faults, 0, "call %d: %s", script.failing_call,
                     double_record()->fault);
        if (result.error.kind == ERROR_NONE)
            cr_assert_eq(result.right, drill.batches, "call %d", script.failing_call);
        else
            cr_assert(strstr(result.error.message, "cuda:0: can't "), "%s", result.error.message);
        reported += result.error.kind != ERROR_NONE;
    }
    cr_assert_gt(reported, calls, "all but those made in closing");
}

Test(staging, any_call_may_fail_without_wrong_bytes_or_leaks) {
    fail_each_call((Drill){DEVICE_FINISHES, 7, .slots = 2, .held = 2, .same_shapes = true});
    fail_each_call((Drill){DEVICE_FINISHES, 3, .seed = 1, .slots = 2, .copies_back = true});
    fail_each_call((Drill){DEVICE_FINISHES, 3, .slots = 2, .same_shapes = true, .decodes = true});
    fail_each_call((Drill){DEVICE_PINS, 5, .slots = 2});
}

static void expect_load(Device *device, DeviceLoad expected) {
    DeviceLoad load;
    Error error;
    cr_assert(device_load(device, &load, &error));
    cr_assert(memcmp(&load, &expected, sizeof load) == 0, "%d %d %d %d", load.slots, load.copying,
              load.finishing, load.ready);
}

Test(staging, batches_in_flight_are_counted_and_the_callers_context_is_kept) {
    static uint8_t ring[4096];
    static const Batch BATCH = {.tensor_count = 1, .tensors = {{.size = 64}}};
    const GpuRuntime *gpu = double_start((DoubleScript){0});
    Error error;
    Device *device = device_open_on(gpu, (DeviceChoice){DEVICE_FINISHES, 3}, ring,
                                    (RingShape){sizeof ring, sizeof ring, 2, 2}, &error);
    DeviceBatch *first = device_submit(device, 1, &BATCH, NULL, &error);
    cr_assert(device_submit(device, 0, &BATCH, NULL, &error));
    expect_load(device, (DeviceLoad){.slots = 2, .copying = 2});
    int slot;
    cr_assert(device_reclaim(device, false, &slot, &error) && slot == DEVICE_NO_SLOT);
    cr_assert(device_reclaim(device, true, &slot, &error) && slot == 1);
    expect_load(device, (DeviceLoad){.slots = 1, .copying = 1, .finishing = 1});
    cr_assert(device_await(device, first, &error));
    expect_load(device, (DeviceLoad){.slots = 1, .copying = 1, .ready = 1});
    device_close(device);
    expect_clean_end();
    GpuContext context;
    gpu->get_context(&context);
    cr_assert_null(context);
}
