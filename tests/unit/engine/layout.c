#include <criterion/criterion.h>
#include <inttypes.h>

#include "fixture.h"

static SlotFixture fixture;

static void close_fixture(void) {
    fixture_close(&fixture);
}

TestSuite(layout, .fini = close_fixture);

/* Each field as name:TYPE[sides], with * where it is ragged and ? for a side that varies. */
static void expect_fields(const char *options, const char *expected) {
    fixture_close(&fixture);
    cr_assert(fixture_open(&fixture, options, false), "%s", fixture.error.message);
    Buffer text = {0};
    for (const BatchField *field = fixture.layout.fields; field < layout_end(&fixture.layout);
         field++) {
        buffer_format(&text, " %s:%s%s", field->name, dtype_name(field->delivered),
                      field->kind == FIELD_RAGGED ? "*" : "");
        for (int axis = 0; axis < field->rank; axis++)
            buffer_format(&text, field->shape[axis] ? "[%" PRId64 "]" : "[?]", field->shape[axis]);
    }
    cr_expect_str_eq((const char *)text.data + 1, expected);
    buffer_free(&text);
}

Test(layout, fields_follow_the_sample_and_the_plan) {
    expect_fields("--mask mask --emit note",
                  "image:U8[3][?][?] label:I64 index:I64 valid:BOOL mask:I64[?][?] note:U8*");
    expect_fields(
        "--transform CenterCrop((1,2)),ToTensor() --layout nhwc --fields "
        "p=image:mask,d=map:mask,n=float:pair",
        "image:F32[1][2][3] label:I64 index:I64 valid:BOOL p:F32[2][4][3] d:F32[2][4][1] n:F32[2]");
    expect_fields("--transform Views([CenterCrop(1),Grayscale()]) --mask mask --emit crop,note",
                  "image.0:U8[3][1][1] crop.0:I32[5] image.1:U8[1][?][?] crop.1:I32[5] label:I64 "
                  "index:I64 valid:BOOL "
                  "mask.0:I64[2][2] mask.1:I64[?][?] note:U8*");
    expect_fields("--transform CenterCrop(2),ToTensor(),MixUp()",
                  "image:F32[3][2][2] :I64 label:F32[5] index:I64 valid:BOOL");
}

Test(layout, regions_are_aligned_and_apart) {
    cr_assert(
        fixture_open(&fixture, "--transform CenterCrop(9) --mask mask --emit note,size", false));
    uint64_t end = fixture.layout.faults_offset + FIXTURE_ROWS * sizeof(Error);
    for (const BatchField *field = fixture.layout.fields; field < layout_end(&fixture.layout);
         field++) {
        cr_expect(field->offset >= end + ARENA_SLACK && field->offset % BATCH_ALIGNMENT == 0, "%s",
                  field->name);
        end = field->offset +
              FIXTURE_ROWS * (field->kind == FIELD_DENSE ? field->item_size : sizeof(Piece));
    }
    cr_expect(end + ARENA_SLACK <= fixture.layout.slot_size && fixture.layout.needs_heap);
}

Test(layout, a_device_gets_photos_as_bytes) {
    cr_assert(fixture_open(
        &fixture, "--transform CenterCrop(2),ToTensor() --fields p=image:mask,d=map:mask", true));
    const BatchField *paired = fixture_field(&fixture, "p"), *depth = fixture_field(&fixture, "d");
    cr_expect(paired->dtype == DTYPE_U8 && paired->delivered == DTYPE_F32 && paired->job_offset);
    cr_expect(depth->dtype == DTYPE_F32 && !depth->job_offset && !fixture.layout.needs_heap);
}

Test(layout, too_many_tensors_and_equal_names_are_refused) {
    cr_expect_not(
        fixture_open(&fixture,
                     "--transform Views([Identity()]*32) --fields a=map:mask,b=map:mask,c=map:mask,"
                     "d=map:mask,e=map:mask,f=map:mask,g=map:mask",
                     false));
    cr_expect(strstr(fixture.error.message, "259 tensors"), "%s", fixture.error.message);
    fixture_close(&fixture);
    cr_expect_not(fixture_open(&fixture, "--batchify pad --fields size=int:pair", false));
    cr_expect(strstr(fixture.error.message, "'size' is in use"), "%s", fixture.error.message);
}
