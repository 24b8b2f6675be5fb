#include "config/options.h"
#include "support/datasets.h"

static Settings settings;
static Error error;

static void free_settings(void) {
    settings_free(&settings);
}

TestSuite(options, .fini = free_settings);

static void load(const char *words, char *const *environment) {
    settings_free(&settings);
    cr_assert(load_settings(&settings, words, environment, &error), "%s: %s", words, error.message);
}

static void expect_usage_error(const char *words, const char *cause) {
    settings_free(&settings);
    cr_assert_not(load_settings(&settings, words, NULL, &error), "%s", words);
    cr_expect(error.kind == ERROR_USAGE && strstr(error.message, cause), "%s: %s", words,
              error.message);
}

Test(options, each_has_its_own_name_and_place) {
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        cr_expect_eq(option_find(bytes_of_text(OPTIONS[i].name)), &OPTIONS[i]);
        for (size_t j = 0; j < i; j++)
            cr_expect_neq(OPTIONS[i].offset, OPTIONS[j].offset, "%s", OPTIONS[i].name);
    }
}

Test(options, flags_take_every_form) {
    load("a --batch-size 7 --SEED=9 --shuffle --Last_Batch pad --maxsize 2M -- --b", NULL);
    cr_expect(settings.order.batch_size == 7 && settings.order.seed == 9 && settings.order.shuffle);
    cr_expect_eq(settings.order.last_batch, LAST_PAD);
    cr_expect_eq(settings.command.maxsize, 2 << 20);
    cr_assert_eq(settings.source.names.count, 2);
    cr_expect_str_eq(settings.source.names.items[1], "--b");
    load("a --shuffle --no-shuffle --epochs 2 --epochs 3", NULL);
    cr_expect(!settings.order.shuffle && settings.order.epochs == 3);
}

Test(options, a_flag_beats_a_variable_which_beats_a_file) {
    scratch_write_text("job.env", "STOKER_SEED=1\nSTOKER_EPOCHS=1\nSTOKER_REPEATS=5\n");
    load("a --config job.env --seed 3", (char *[]){"STOKER_SEED=2", "STOKER_EPOCHS=2", NULL});
    cr_expect(settings.order.seed == 3 && settings.order.epochs == 2 &&
              settings.order.repeats == 5);
    cr_expect(settings_given_as_flag(&settings, "seed"));
    cr_expect_not(settings_given_as_flag(&settings, "epochs") ||
                  settings_given_as_flag(&settings, "repeats"));
    cr_expect_not(settings_given(&settings, "shuffle"));
}

Test(options, a_named_loader_takes_only_the_machine_from_bare_variables) {
    load("a --name val",
         (char *[]){"STOKER_SHUFFLE=1", "STOKER_WORKERS=5", "STOKER_VAL__SEED=4", NULL});
    cr_expect(!settings.order.shuffle && settings.workers.count == 5 && settings.order.seed == 4);
}

Test(options, wrong_values_name_the_option) {
    expect_usage_error("a --batch-size 0", "--batch-size");
    expect_usage_error("a --batch-size", "--batch-size needs a value");
    expect_usage_error("a --layout chw", "--layout");
    expect_usage_error("a --batchsize 3", "did you mean --batch-size");
    expect_usage_error("a --no-shuffle=1", "takes no value");
}

Test(options, fields_are_taken_apart) {
    load("a --mask m --fields d=MAP:x,y/{key/a/b}{id}.png,t=text:id, --emit c=m,key", NULL);
    const SourceSettings *source = &settings.source;
    cr_assert(source->field_count == 4 && source->column_count == 2);
    const FieldRequest *mask = &source->fields[0], *depth = mask + 1, *text = mask + 2,
                       *cell = mask + 3;
    cr_expect(mask->role == ROLE_MASK && depth->role == ROLE_MAP && text->role == ROLE_TEXT);
    cr_expect_str_eq(depth->where, "x,y/{key/a/b}{id}.png");
    cr_expect(depth->is_template && !text->is_template);
    cr_expect(cell->role == ROLE_CELL && cell->path.pieces->column == mask->path.pieces->column);
    cr_expect_str_eq(settings.transform.emit.key, "key");
    const Bytes cells[] = {{0}, bytes_of_text("7")};
    Bytes path = template_fill(&depth->path, bytes_of_text("a/a1"), cells, &settings.arena, NULL);
    cr_expect(bytes_are(path, "x,y/a/b17.png"));
}

Test(options, wrong_fields_are_explained) {
    expect_usage_error("a --fields d=depth:x", "image, map, mask, text, bytes, int, float");
    expect_usage_error("a --fields d=map", "NAME=ROLE:WHERE");
    expect_usage_error("a --fields map:x", "NAME=ROLE:WHERE");
    expect_usage_error("a --fields d=map:x,d=int:y", "'d' is in use");
    expect_usage_error("a --fields index=int:x", "'index' is in use");
    expect_usage_error("a --fields mask=mask:x --mask y", "'mask' is in use");
    expect_usage_error("a --fields d.0=map:x", "has a dot");
    expect_usage_error("a --fields d=map:{key", "never closed");
    expect_usage_error("a --fields d=map:{key//x}", "incomplete");
    expect_usage_error("a --fields d=int:x --emit d", "'d' is in use");
}
