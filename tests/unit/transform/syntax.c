#include <criterion/criterion.h>

#include "base/bounds.h"
#include "base/buffer.h"
#include "transform/syntax/value.h"

static Arena arena;

static void free_arena(void) {
    arena_free(&arena);
}

TestSuite(syntax, .fini = free_arena);

static Value parse(const char *text) {
    Value value;
    Error error;
    bool is_parsed = value_parse(text, &arena, &value, &error);
    cr_assert(is_parsed, "%s: %s", text, error.message);
    return value;
}

static void expect_refusal(const char *text, const char *message) {
    Value value;
    Error error;
    cr_assert_not(value_parse(text, &arena, &value, &error), "%s", text);
    cr_expect_eq(error.kind, ERROR_USAGE);
    cr_expect_not_null(strstr(error.message, message), "%s: %s", text, error.message);
}

Test(syntax, arithmetic_is_pythons) {
    static const struct {
        const char *text;
        double number;
    } CASES[] = {
        {"3./4.", 0.75},
        {"1 + 2 * 3", 7},
        {"(1 + 2) * 3", 9},
        {"8 / 4 / 2", 1},
        {"7 - 2 - 1", 4},
        {"-7 // 2", -4},
        {"-2 ** 2", -4},
        {"2 ** 3 ** 2", 512},
        {"2 ** -1", 0.5},
        {"1e-1", 0.1},
        {".5", 0.5},
        {"+-3", -3},
        {"round(2.5)", 2},
        {"int(-1.9)", -1},
        {"int(224 / 0.875)", 256},
        {"math.ceil(1.1)", 2},
        {"min(3, max(1, 2))", 2},
        {"[1, 2, 3][-1]", 3},
        {"{'a': [4, 5]}['a'][0] ** 2", 16},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Value value = parse(CASES[i].text);
        cr_expect(value.kind == VALUE_NUMBER && value.number == CASES[i].number, "%s gave %g",
                  CASES[i].text, value.number);
    }
}

Test(syntax, lists_join_and_repeat) {
    Value list = parse("[1, 2] + [3] * 2 + 1 * (4,) + list(range(5, 10, 2)) + [0] * 0");
    static const double NUMBERS[] = {1, 2, 3, 3, 4, 5, 7, 9};
    cr_assert_eq(list.count, COUNT_OF(NUMBERS));
    for (int i = 0; i < list.count; i++)
        cr_expect_eq(list.items[i].number, NUMBERS[i]);
}

Test(syntax, comprehensions_and_arrays_work_item_by_item) {
    static const char *const FORMS[] = {
        "[x / 2 for x in [2, 4, 6]]",
        "[(n + 1)  # for each\n for n in range(3)]",
        "[x for x in [x - 1 for x in (2, 3, 4)]]",
        "tuple(x - 1 for x in (2, 3, 4))",
        "[1, *range(2, 4), *[]]",
        "np.array([2, 4, 6]) / 2",
        "2 * torch.tensor([0.5, 1, 1.5])",
        "-np.array([1, 1, 1]) + [2, 3, 4]",
    };
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        Value list = parse(FORMS[i]);
        cr_assert_eq(list.count, 3, "%s", FORMS[i]);
        for (int item = 0; item < list.count; item++)
            cr_expect_eq(list.items[item].number, item + 1, "%s", FORMS[i]);
    }
    Value calls = parse("[Resize(size=size, mode='] for') for size in (8, 9)]");
    cr_expect_eq(value_find(&calls.items[1], "size")->number, 9);
    expect_refusal("[x for x in sizes]", "column 13: a loop needs a list");
    expect_refusal("[x for x in [1] if x]", "column 17: conditions aren't evaluated");
    expect_refusal("[x for x, y in [1]]", "expected one name and 'in'");
    expect_refusal("array([1]) + [1, 2]", "differ in length");
    expect_refusal("[[0 for a in range(4096)] for b in range(4096)]", "too many items");
}

Test(syntax, pasted_code_keeps_its_structure_and_places) {
    Value call = parse("train = T.v2.Compose([  # for training\r\n"
                       "\u00a0 Pad(2, fill={tv_tensors.Mask: 255, 'others': None},),\n"
                       "])\n");
    cr_assert(call.kind == VALUE_CALL && call.count == 1);
    cr_expect_str_eq(call.text, "Compose");
    const Value *pad = &call.items[0].items[0];
    cr_expect(pad->line == 2 && pad->count == 2);
    const Value *fill = value_find(pad, "fill");
    cr_expect_eq(value_find(fill, "Mask")->number, 255);
    cr_expect_eq(value_find(fill, "others")->kind, VALUE_NONE);
}

Test(syntax, variables_are_known_by_their_whole_name_once_assigned) {
    Value call = parse("size = 8; self.size = size + 1\n"
                       "more = dict(c=3)  # a comment\n"
                       "size = size, 2\n"
                       "train = A(*size, self.size, args.size, **more)");
    static const double NUMBERS[] = {8, 2, 9, 0, 3};
    cr_assert_eq(call.count, COUNT_OF(NUMBERS));
    for (int i = 0; i < call.count; i++)
        cr_expect_eq(call.items[i].number, NUMBERS[i]);
    cr_expect_str_eq(call.items[3].dotted, "args.size");
    cr_expect_str_eq(call.items[4].key, "c");
    cr_expect_eq(parse("first = A()\n[first, first]").count, 2);

    expect_refusal("train = A()\nval = B()", "column 9: train is never used");
    expect_refusal("train, val = A(), B()", "val is never used");
    expect_refusal("a, b = 1, 2, 3; A(a, b)", "a value for each name");
    expect_refusal("A()\nB()", "line 2, column 1: expected ','");
    expect_refusal("a = 1 A(a)", "column 7: expected ','");
    expect_refusal("A(*stats)", "the variable stats is unknown");
    expect_refusal("A(**[1])", "** a dict");
    expect_refusal("A(x=1, **{'x': 2})", "x is given twice");
    expect_refusal("A(size['height'])", "the variable size is unknown");
    expect_refusal("A([1][1])", "no such item");
    expect_refusal("A([1][0.5])", "no such item");
}

Test(syntax, errors_point_at_the_place) {
    expect_refusal("Resize(256", "column 11: expected ',' or ')', but the text ends");
    expect_refusal("A() B()", "column 5: expected ',' before 'B()'");
    expect_refusal("A(),\n  B(x=1, x=2)", "line 2, column 12: x is given twice");
    expect_refusal("A(x=1, 2)", "column 8: an argument without a keyword");
    expect_refusal("A('open)", "column 3: this string has no closing quote");
    expect_refusal("A(1 / 0)", "divides by zero");
    expect_refusal("A(1e999)", "expected a finite number");
    expect_refusal("A(size * 2)", "the variable size is unknown");
    expect_refusal("Lambda(lambda x: x)", "column 8: a lambda can't run");
    expect_refusal("A(,)", "expected a value");
    expect_refusal("A({1: 2})", "a key must be a name or a string");
    expect_refusal("range(1, 2, 0)", "range takes");
}

Test(syntax, nesting_and_lengths_are_bounded) {
    static const char *const OPENINGS[] = {"[", "(", "A(", "-", "2**", "{a:"};
    for (size_t i = 0; i < COUNT_OF(OPENINGS); i++) {
        Buffer text = {0};
        for (int depth = 0; depth < 1000 * LIMIT_NESTING; depth++)
            buffer_format(&text, "%s", OPENINGS[i]);
        Value value;
        Error error;
        cr_expect_not(value_parse((char *)text.data, &arena, &value, &error));
        cr_expect_not_null(strstr(error.message, "nested more than 64"), "%s", error.message);
        buffer_free(&text);
    }
    expect_refusal("[1] * 1e18", "at most 4096 items");
    expect_refusal("range(1e300)", "at most 4096 items");
    expect_refusal("[1] * 4096 + [1]", "at most 4096 items");
}
