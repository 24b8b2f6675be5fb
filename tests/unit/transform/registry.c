#include <criterion/criterion.h>
#include <stdio.h>

#include "base/text.h"
#include "fixture.h"
#include "io/text_file.h"
#include "transform/known_operators.h"
#include "transform/listing.h"
#include "transform/registry.h"

static Registry *registry;
static Error error;

static void create_registry(void) {
    registry = registry_create((TextList){0}, &error);
}

static void destroy_registry(void) {
    registry_destroy(registry);
}

TestSuite(registry, .init = create_registry, .fini = destroy_registry);

static void count_release(void *count) {
    ++*(int *)count;
}

Test(registry, a_plan_keeps_a_deregistered_operator_alive) {
    static const Operator NOTHING = {.name = "Nothing"};
    int releases = 0;
    cr_assert(registry_register(registry, &NOTHING, count_release, &releases, &error));
    PlanRequest request = request_for("Nothing()");
    Plan *plan = plan_compile(registry, &request, &error);
    cr_assert_not_null(plan);

    cr_expect(registry_deregister(registry, "Nothing"));
    cr_expect_not(registry_deregister(registry, "Nothing"));
    cr_expect_null(plan_compile(registry, &request, &error));
    cr_expect_eq(releases, 0);
    plan_destroy(plan);
    cr_expect_eq(releases, 1);
}

Test(registry, a_taken_name_is_refused_and_released) {
    static const Operator RIVAL = {.name = "Resize"};
    int releases = 0;
    cr_expect_not(registry_register(registry, &RIVAL, count_release, &releases, &error));
    cr_expect_not_null(strstr(error.message, "an operator Resize already"));
    cr_expect_eq(releases, 1);
}

Test(registry, the_man_page_lists_its_operators) {
    static const char START[] = ".SH OPERATORS\n", END[] = ".SH SEE ALSO\n";
    Buffer page = {0}, wanted = {0};
    cr_assert(text_file_read(PROJECT_FOLDER "/man/stoker-transforms.7", text_of_settings(), &page,
                             &error));
    const char *text = (const char *)page.data, *start = strstr(text, START);
    cr_assert(start && strstr(start, END));
    buffer_format(&wanted, "%.*s%s", (int)(start - text), text, START);
    operators_describe(registry, LISTING_ROFF, &wanted);
    buffer_format(&wanted, "%s", strstr(start, END));

    if (!bytes_equal(buffer_bytes(&page), buffer_bytes(&wanted))) {
        FILE *file = fopen(BUILD_FOLDER "/stoker-transforms.7", "w");
        cr_assert(file && fputs((const char *)wanted.data, file) >= 0 && fclose(file) == 0);
        cr_expect_fail("the page is stale: cp " BUILD_FOLDER "/stoker-transforms.7 man/");
    }
    buffer_free(&page);
    buffer_free(&wanted);
}
