/* Recursive descent over the part of Python that transform text may use. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/bounds.h"
#include "transform/syntax/fold.h"
#include "transform/syntax/scanner.h"

/* Joining and repeating multiply what a short text costs, so all lists share one allowance. */
enum { MOST_FOLDED_ITEMS = 1 << 18 };

/* Of an assignment or a comprehension. */
typedef struct Binding {
    const char *name;
    Value value;
    bool is_used;
    struct Binding *older;
} Binding;

typedef struct {
    Scanner in;
    int depth;
    size_t folded_items;
    Binding *variables; /* the newest */
} Parser;

static bool parse_expression(Parser *parser, int precedence, Value *value);

static bool charge_items(Parser *parser, const Value *place, size_t count) {
    parser->folded_items += count;
    return parser->folded_items <= MOST_FOLDED_ITEMS ||
           FAIL_AT(place, parser->in.error, "the lists hold too many items in all");
}

static bool take_closing(Scanner *in, char closing) {
    const char sign[] = {closing, '\0'};
    return scanner_take(in, sign) || scanner_fail(in, arena_format(in->arena, "'%s'", sign));
}

/* A list, dict or call while it gets its items. */
typedef struct {
    Value *value;
    Value *items;
    int capacity;
} OpenBracket;

static bool add_item(OpenBracket *container, const Value *item, const Scanner *in) {
    Value *value = container->value;
    if (value->count == VALUE_MAX_ITEMS)
        return FAIL_AT(item, in->error, "a list may hold at most %d items", VALUE_MAX_ITEMS);
    if (item->key && value_find(value, item->key))
        return FAIL_AT(item, in->error, "%s is given twice", item->key);
    if (!item->key && value->count > 0 && value->items[value->count - 1].key)
        return FAIL_AT(item, in->error, "an argument without a keyword follows one with a keyword");
    if (!container->items || value->count == container->capacity) {
        container->capacity = 2 * container->capacity + 2;
        Value *larger = arena_alloc(in->arena, container->capacity * sizeof *item);
        if (container->items)
            memcpy(larger, container->items, value->count * sizeof *item);
        value->items = container->items = larger;
    }
    container->items[value->count++] = *item;
    return true;
}

/* What follows `*` is a list, and what follows `**` a dict. */
static bool parse_unpacked(Parser *parser, ValueKind kind, OpenBracket *container) {
    Value packed;
    if (!parse_expression(parser, 0, &packed))
        return false;
    if (packed.kind != kind)
        return value_fail_misplaced(&packed, "* unpacks a list, and ** a dict", parser->in.error);
    for (int i = 0; i < packed.count; i++)
        if (!add_item(container, &packed.items[i], &parser->in))
            return false;
    return true;
}

static const char *parse_dict_key(Parser *parser) {
    Value key;
    if (!parse_expression(parser, 0, &key))
        return NULL;
    if (key.kind != VALUE_NAME && key.kind != VALUE_TEXT) {
        value_error(&key, parser->in.error, "a key must be a name or a string");
        return NULL;
    }
    return take_closing(&parser->in, ':') ? key.text : NULL;
}

static bool parse_item(Parser *parser, OpenBracket *container) {
    ValueKind kind = container->value->kind;
    if (kind != VALUE_LIST && scanner_take(&parser->in, "**"))
        return parse_unpacked(parser, VALUE_DICT, container);
    if (kind != VALUE_DICT && scanner_take(&parser->in, "*"))
        return parse_unpacked(parser, VALUE_LIST, container);
    const char *key = kind == VALUE_CALL ? scanner_take_keyword(&parser->in) : NULL;
    if (kind == VALUE_DICT && !(key = parse_dict_key(parser)))
        return false;
    Value item;
    if (!parse_expression(parser, 0, &item))
        return false;
    item.key = key;
    return add_item(container, &item, &parser->in);
}

/* Fills `value` up to `closing`, or to an item without a comma behind it. */
static bool parse_items(Parser *parser, char closing, Value *value, bool *has_comma) {
    OpenBracket container = {.value = value};
    *has_comma = false;
    while (*parser->in.at != closing) {
        if (!parse_item(parser, &container))
            return false;
        if (!scanner_take(&parser->in, ","))
            break;
        *has_comma = true;
    }
    return true;
}

static bool take_end_of_items(Scanner *in, char closing) {
    if (*in->at != closing)
        return scanner_fail(in, arena_format(in->arena, "',' or '%c'", closing));
    scanner_advance(in, 1);
    return true;
}

static bool parse_bracketed(Parser *parser, char closing, Value *value) {
    bool has_comma;
    return parse_items(parser, closing, value, &has_comma) &&
           take_end_of_items(&parser->in, closing);
}

/* A tuple, or one value: (x,) against (x). It leaves `closing` in place. */
static bool parse_group(Parser *parser, char closing, Value *value) {
    bool has_comma;
    if (!parse_items(parser, closing, value, &has_comma))
        return false;
    if (value->count == 1 && !has_comma)
        *value = value->items[0];
    return true;
}

/* `BODY for NAME in LIST`, from behind the `for`. The body is read again for each item. */
static bool parse_loop(Parser *parser, Scanner body, char closing, Value *value) {
    size_t body_size = parser->in.at - body.at;
    Binding variable = {scanner_take_name(&parser->in), .older = parser->variables};
    Value list;
    if (!variable.name || !scanner_take_word(&parser->in, "in"))
        return scanner_fail(&parser->in, "one name and 'in'");
    if (!parse_expression(parser, 0, &list))
        return false;
    if (list.kind != VALUE_LIST)
        return FAIL_AT(&list, body.error, "a loop needs a list or range(...), written out");
    Value *items = arena_calloc(body.arena, list.count, sizeof *items);
    value->items = items;
    for (; value->count < list.count; value->count++) {
        Parser pass = {body, parser->depth, parser->folded_items, &variable};
        variable.value = list.items[value->count];
        if (!charge_items(&pass, value, body_size) ||
            !parse_expression(&pass, 0, &items[value->count]))
            return false;
        if (!scanner_take_word(&pass.in, "for"))
            return scanner_fail(&pass.in, "'for'");
        parser->folded_items = pass.folded_items;
    }
    return take_closing(&parser->in, closing);
}

static bool parse_list(Parser *parser, Value *value) {
    Scanner start = parser->in;
    return scanner_find_loop(&parser->in) ? parse_loop(parser, start, ']', value)
                                          : parse_bracketed(parser, ']', value);
}

/* A call's only argument may be a loop without brackets of its own. */
static bool parse_arguments(Parser *parser, Value *call) {
    Scanner start = parser->in;
    if (!scanner_find_loop(&parser->in))
        return parse_bracketed(parser, ')', call);
    Value *list = arena_alloc(start.arena, sizeof *list);
    *list = scanner_value(&start, VALUE_LIST);
    call->items = list;
    call->count = 1;
    return parse_loop(parser, start, ')', list);
}

static bool parse_number(Scanner *in, Value *value) {
    char *end;
    value->kind = VALUE_NUMBER;
    value->number = strtod(in->at, &end);
    if (end == in->at || !isfinite(value->number))
        return scanner_fail(in, "a finite number");
    scanner_advance(in, end - in->at);
    return true;
}

static bool parse_string(Scanner *in, Value *value) {
    const char ends[] = {*in->at++, '\n', '\0'};
    size_t length = strcspn(in->at, ends);
    if (in->at[length] != ends[0])
        return FAIL_AT(value, in->error, "this string has no closing quote");
    value->kind = VALUE_TEXT;
    value->text = scanner_take_text(in, length);
    scanner_advance(in, 1);
    return true;
}

static void replace_name(const Parser *parser, Value *name) {
    for (Binding *variable = parser->variables; variable; variable = variable->older) {
        if (strcmp(variable->name, name->dotted) == 0) {
            variable->is_used = true;
            *name = variable->value;
            return;
        }
    }
    fold_name(name, parser->in.arena);
}

static bool parse_name_or_call(Parser *parser, Value *value) {
    Scanner *in = &parser->in;
    value->kind = VALUE_NAME;
    value->dotted = scanner_take_name(in);
    if (!value->dotted)
        return scanner_fail(in, "a value");
    const char *last_dot = strrchr(value->dotted, '.');
    value->text = last_dot ? last_dot + 1 : value->dotted;
    if (strcmp(value->text, "lambda") == 0)
        return FAIL_AT(value, in->error,
                       "a lambda can't run here, since the text is never evaluated; use an "
                       "operator of `stoker env --operators`, or a plug-in");
    if (in->is_new_line || !scanner_take(in, "(")) {
        replace_name(parser, value);
        return true;
    }
    value->kind = VALUE_CALL;
    return parse_arguments(parser, value) && fold_call(value, in->arena, in->error);
}

/* Longer signs come before those that they start with. */
static const struct {
    const char *sign;
    Arithmetic operation;
    int precedence, right_precedence;
} OPERATIONS[] = {
    {"**", FOLD_POWER, 3, 3}, {"//", FOLD_FLOOR_DIVIDE, 2, 3}, {"*", FOLD_MULTIPLY, 2, 3},
    {"/", FOLD_DIVIDE, 2, 3}, {"+", FOLD_ADD, 1, 2},           {"-", FOLD_SUBTRACT, 1, 2},
};

enum { SIGN_PRECEDENCE = 3 };

static bool parse_operand(Parser *parser, Value *value) {
    Scanner *in = &parser->in;
    char first = *in->at;
    *value = scanner_value(in, VALUE_LIST);
    if (scanner_take(in, "-") || scanner_take(in, "+")) {
        Value operand;
        value->kind = VALUE_NUMBER;
        return parse_expression(parser, SIGN_PRECEDENCE, &operand) &&
               fold_arithmetic(value, first == '-' ? FOLD_SUBTRACT : FOLD_ADD, &operand, in->arena,
                               in->error);
    }
    if (scanner_take(in, "("))
        return parse_group(parser, ')', value) && take_end_of_items(in, ')');
    if (scanner_take(in, "["))
        return parse_list(parser, value);
    if (scanner_take(in, "{")) {
        value->kind = VALUE_DICT;
        return parse_bracketed(parser, '}', value);
    }
    if (first == '"' || first == '\'')
        return parse_string(in, value);
    if (first == '.' || isdigit((uint8_t)first))
        return parse_number(in, value);
    return parse_name_or_call(parser, value);
}

/* A bracket on a new line starts a list. */
static bool parse_subscripts(Parser *parser, Value *value) {
    while (!parser->in.is_new_line && scanner_take(&parser->in, "[")) {
        Value index;
        if (!parse_expression(parser, 0, &index) || !take_closing(&parser->in, ']') ||
            !fold_subscript(value, &index, parser->in.error))
            return false;
    }
    return true;
}

/* Takes the operations that bind at least as tightly as `precedence`. */
static bool parse_expression(Parser *parser, int precedence, Value *value) {
    Scanner *in = &parser->in;
    if (++parser->depth > LIMIT_NESTING) {
        Value here = scanner_value(in, VALUE_NONE);
        return FAIL_AT(&here, in->error, "nested more than %d deep", LIMIT_NESTING);
    }
    if (!parse_operand(parser, value) || !parse_subscripts(parser, value) ||
        !charge_items(parser, value, value->count))
        return false;
    for (size_t i = 0; i < COUNT_OF(OPERATIONS);) {
        if (OPERATIONS[i].precedence < precedence || !scanner_take(in, OPERATIONS[i].sign)) {
            i++;
            continue;
        }
        Value right;
        if (!parse_expression(parser, OPERATIONS[i].right_precedence, &right) ||
            !fold_arithmetic(value, OPERATIONS[i].operation, &right, in->arena, in->error) ||
            !charge_items(parser, value, value->count))
            return false;
        i = 0;
    }
    parser->depth--;
    Value here = scanner_value(in, VALUE_NONE);
    return !scanner_take_word(in, "if") ||
           FAIL_AT(&here, in->error, "conditions aren't evaluated; keep only the case you want");
}

/* Otherwise, of a training and a validation list pasted together, one would be dropped unseen. */
static bool check_all_used(const Parser *parser) {
    for (const Binding *variable = parser->variables; variable; variable = variable->older)
        if (!variable->is_used)
            return FAIL_AT(
                &variable->value, parser->in.error,
                "%s is never used; give one transform, after the variables that it needs",
                variable->name);
    return true;
}

/* Takes `a =` or `a, b =`, and gives the names as a list. Otherwise it takes nothing. */
static bool take_targets(Scanner *in, Value *targets) {
    Scanner ahead = *in;
    *targets = scanner_value(in, VALUE_LIST);
    OpenBracket container = {.value = targets};
    do {
        Value name = {.kind = VALUE_NAME, .dotted = scanner_take_name(&ahead)};
        if (!name.dotted || !add_item(&container, &name, in))
            return false;
    } while (scanner_take(&ahead, ","));
    if (!scanner_take(&ahead, "="))
        return false;
    *in = ahead;
    return true;
}

static bool assign(Parser *parser, const Value *targets, const Value *value) {
    bool unpacks = targets->count > 1;
    if (unpacks && (value->kind != VALUE_LIST || value->count != targets->count))
        return value_fail_misplaced(value, "there must be a value for each name", parser->in.error);
    for (int i = 0; i < targets->count; i++) {
        Binding *variable = arena_alloc(parser->in.arena, sizeof *variable);
        *variable = (Binding){targets->items[i].dotted, unpacks ? value->items[i] : *value,
                              .older = parser->variables};
        parser->variables = variable;
    }
    return true;
}

bool value_parse(const char *text, Arena *arena, Value *value, Error *error) {
    Parser parser = {.in = scanner_start(text, arena, error)};
    for (;;) {
        Value targets;
        bool assigns = take_targets(&parser.in, &targets);
        *value = scanner_value(&parser.in, VALUE_LIST);
        if (!parse_group(&parser, '\0', value))
            return false;
        bool has_ended = parser.in.is_new_line || scanner_take(&parser.in, ";");
        bool is_last = !*parser.in.at;
        if (is_last && !(assigns && targets.count > 1))
            return check_all_used(&parser);
        if (!assigns || !(has_ended || is_last))
            return scanner_fail(&parser.in, "','");
        if (!assign(&parser, &targets, value))
            return false;
    }
}
