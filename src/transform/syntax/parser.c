/* Recursive descent, straight over the characters. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/bounds.h"
#include "transform/syntax/fold.h"

/* Joining and repeating multiply what a short text costs, so all lists share one allowance. */
enum { MOST_FOLDED_ITEMS = 1 << 18 };

/* The variable of a list comprehension. */
typedef struct Binding {
    const char *name;
    const Value *value;
    const struct Binding *outer;
} Binding;

typedef struct {
    const char *at; /* never on a blank or a comment */
    const char *line_start;
    int line, depth;
    size_t folded_items;
    const Binding *binding;
    Arena *arena;
    Error *error;
} Parser;

static bool parse_expression(Parser *parser, int precedence, Value *value);

static void advance(Parser *parser, size_t length) {
    const char *at = parser->at + length;
    for (;; at++) {
        if (*at == '#')
            at += strcspn(at, "\n");
        if (*at == '\n') {
            parser->line++;
            parser->line_start = at + 1;
        } else if (strncmp(at, "\u00a0", 2) == 0) { /* web pages indent with no-break spaces */
            at++;
        } else if (!isspace((unsigned char)*at) && !(*at == '\\' && isspace((uint8_t)at[1]))) {
            break;
        }
    }
    parser->at = at;
}

static bool take(Parser *parser, const char *token) {
    size_t length = strlen(token);
    if (strncmp(parser->at, token, length) != 0)
        return false;
    advance(parser, length);
    return true;
}

static Value value_here(const Parser *parser, ValueKind kind) {
    return (Value){
        .kind = kind, .line = parser->line, .column = (int)(parser->at - parser->line_start) + 1};
}

static bool fail_expecting(const Parser *parser, const char *expected) {
    Value here = value_here(parser, VALUE_NONE);
    if (!*parser->at)
        return FAIL_AT(&here, parser->error, "expected %s, but the text ends", expected);
    int length = (int)MIN(strcspn(parser->at, "\r\n"), 24);
    while ((parser->at[length] & 0xc0) == 0x80) /* finish the character */
        length++;
    return FAIL_AT(&here, parser->error, "expected %s before '%.*s'", expected, length, parser->at);
}

static size_t word_length(const char *at) {
    size_t length = 0;
    while (at[length] == '_' || isalpha((uint8_t)at[length]) ||
           (length > 0 && isdigit((uint8_t)at[length])))
        length++;
    return length;
}

static const char *take_text(Parser *parser, size_t length) {
    const char *text = arena_text(parser->arena, (Bytes){(const uint8_t *)parser->at, length});
    advance(parser, length);
    return text;
}

/* Takes `a.b.c` and returns "c", or NULL where no name starts. */
static const char *take_name(Parser *parser) {
    size_t length = word_length(parser->at);
    while (length > 0 && parser->at[length] == '.' && word_length(parser->at + length + 1) > 0) {
        parser->at += length + 1;
        length = word_length(parser->at);
    }
    return length > 0 ? take_text(parser, length) : NULL;
}

/* Takes `name =` and returns the name, or takes nothing. */
static const char *take_keyword(Parser *parser) {
    Parser ahead = *parser;
    const char *name = take_name(&ahead);
    if (!name || !take(&ahead, "="))
        return NULL;
    *parser = ahead;
    return name;
}

static bool parse_item(Parser *parser, ValueKind container, Value *item) {
    const char *key = container == VALUE_CALL ? take_keyword(parser) : NULL;
    if (container == VALUE_DICT) {
        if (!parse_expression(parser, 0, item))
            return false;
        if (item->kind != VALUE_NAME && item->kind != VALUE_TEXT)
            return FAIL_AT(item, parser->error, "a key must be a name or a string");
        if (!take(parser, ":"))
            return fail_expecting(parser, "':'");
        key = item->text;
    }
    if (!parse_expression(parser, 0, item))
        return false;
    item->key = key;
    return true;
}

static bool check_item(const Value *container, const Value *item, Error *error) {
    if (container->count == VALUE_MAX_ITEMS)
        return FAIL_AT(item, error, "a list may hold at most %d items", VALUE_MAX_ITEMS);
    if (item->key && value_find(container, item->key))
        return FAIL_AT(item, error, "%s is given twice", item->key);
    if (!item->key && container->count > 0 && container->items[container->count - 1].key)
        return FAIL_AT(item, error, "an argument without a keyword follows one with a keyword");
    return true;
}

/* Fills `container` and takes the closing bracket, which is NUL for the whole text. `has_comma`
 * tells (x,) from (x). */
static bool parse_items(Parser *parser, char closing, Value *container, bool *has_comma) {
    Value *items = NULL;
    int capacity = 0;
    *has_comma = false;
    while (*parser->at != closing) {
        Value item;
        if (!parse_item(parser, container->kind, &item) ||
            !check_item(container, &item, parser->error))
            return false;
        if (!items || container->count == capacity) {
            capacity = 2 * capacity + 2;
            Value *larger = arena_alloc(parser->arena, capacity * sizeof item);
            if (items)
                memcpy(larger, items, container->count * sizeof item);
            container->items = items = larger;
        }
        items[container->count++] = item;
        if (take(parser, ","))
            *has_comma = true;
        else if (*parser->at != closing)
            return fail_expecting(
                parser, closing ? arena_format(parser->arena, "',' or '%c'", closing) : "','");
    }
    advance(parser, closing ? 1 : 0);
    return true;
}

static bool parse_group(Parser *parser, char closing, Value *value) {
    bool has_comma;
    if (!parse_items(parser, closing, value, &has_comma))
        return false;
    if (value->count == 1 && !has_comma)
        *value = value->items[0];
    return true;
}

static bool parse_number(Parser *parser, Value *value) {
    char *end;
    value->kind = VALUE_NUMBER;
    value->number = strtod(parser->at, &end);
    if (end == parser->at || !isfinite(value->number))
        return fail_expecting(parser, "a finite number");
    advance(parser, end - parser->at);
    return true;
}

static bool parse_string(Parser *parser, Value *value) {
    const char ends[] = {*parser->at++, '\n', '\0'};
    size_t length = strcspn(parser->at, ends);
    if (parser->at[length] != ends[0])
        return FAIL_AT(value, parser->error, "this string has no closing quote");
    value->kind = VALUE_TEXT;
    value->text = take_text(parser, length);
    advance(parser, 1);
    return true;
}

static void replace_name(const Parser *parser, Value *name) {
    const Binding *binding = parser->binding;
    while (binding && strcmp(binding->name, name->text) != 0)
        binding = binding->outer;
    if (binding)
        *name = *binding->value;
    else
        fold_name(name, parser->arena);
}

static bool parse_name_or_call(Parser *parser, Value *value) {
    value->kind = VALUE_NAME;
    value->text = take_name(parser);
    if (!value->text)
        return fail_expecting(parser, "a value");
    if (strcmp(value->text, "lambda") == 0)
        return FAIL_AT(value, parser->error,
                       "a lambda can't run here, since the text is never evaluated; use an "
                       "operator of `stoker env --operators`, or a plug-in");
    if (!take(parser, "(")) {
        replace_name(parser, value);
        return true;
    }
    bool has_comma;
    value->kind = VALUE_CALL;
    return parse_items(parser, ')', value, &has_comma) &&
           fold_call(value, parser->arena, parser->error);
}

static bool charge_items(Parser *parser, const Value *place, size_t count) {
    parser->folded_items += count;
    return parser->folded_items <= MOST_FOLDED_ITEMS ||
           FAIL_AT(place, parser->error, "the lists hold too many items in all");
}

static bool take_word(Parser *parser, const char *word) {
    return word_length(parser->at) == strlen(word) && take(parser, word);
}

/* Goes behind the `for` that follows a list's first item, if there is one. */
static bool find_loop(Parser *parser) {
    for (int depth = 0; *parser->at;) {
        const char first[] = {*parser->at, '\0'};
        if (depth == 0 && take_word(parser, "for"))
            return true;
        depth += (int)strspn(first, "([{") - (int)strspn(first, ")]}");
        if (depth < 0 || (depth == 0 && *first == ','))
            break;
        size_t length = MAX(word_length(parser->at), 1);
        if (strspn(first, "\"'")) {
            length += strcspn(parser->at + 1, first);
            length += parser->at[length] != '\0';
        }
        advance(parser, length);
    }
    return false;
}

/* `[BODY for NAME in LIST]`. The body, which starts at `body`, is read again for each item. */
static bool parse_loop(Parser *parser, Parser body, Value *value) {
    size_t body_size = parser->at - body.at;
    Binding binding = {take_name(parser), .outer = parser->binding};
    Value list;
    if (!binding.name || !take_word(parser, "in"))
        return fail_expecting(parser, "one name and 'in'");
    if (!parse_expression(parser, 0, &list))
        return false;
    if (list.kind != VALUE_LIST)
        return FAIL_AT(&list, parser->error, "a loop needs a list or range(...), written out");
    Value *items = arena_calloc(parser->arena, list.count, sizeof *items);
    value->items = items;
    for (; value->count < list.count; value->count++) {
        Parser pass = body;
        binding.value = &list.items[value->count];
        pass.binding = &binding;
        pass.folded_items = parser->folded_items;
        if (!charge_items(&pass, value, body_size) ||
            !parse_expression(&pass, 0, &items[value->count]))
            return false;
        if (!take_word(&pass, "for"))
            return fail_expecting(&pass, "'for'");
        parser->folded_items = pass.folded_items;
    }
    return take(parser, "]") || fail_expecting(parser, "']'");
}

static bool parse_list(Parser *parser, Value *value) {
    Parser start = *parser;
    if (find_loop(parser))
        return parse_loop(parser, start, value);
    bool has_comma;
    *parser = start;
    return parse_items(parser, ']', value, &has_comma);
}

/* Longer tokens come before those that they start with. */
static const struct {
    const char *token;
    Arithmetic operation;
    int precedence, right_precedence;
} OPERATIONS[] = {
    {"**", FOLD_POWER, 3, 3}, {"//", FOLD_FLOOR_DIVIDE, 2, 3}, {"*", FOLD_MULTIPLY, 2, 3},
    {"/", FOLD_DIVIDE, 2, 3}, {"+", FOLD_ADD, 1, 2},           {"-", FOLD_SUBTRACT, 1, 2},
};

enum { SIGN_PRECEDENCE = 3 };

static bool parse_operand(Parser *parser, Value *value) {
    char first = *parser->at;
    bool has_comma;
    *value = value_here(parser, VALUE_LIST);
    if (take(parser, "-") || take(parser, "+")) {
        Value operand;
        value->kind = VALUE_NUMBER;
        return parse_expression(parser, SIGN_PRECEDENCE, &operand) &&
               fold_arithmetic(value, first == '-' ? FOLD_SUBTRACT : FOLD_ADD, &operand,
                               parser->arena, parser->error);
    }
    if (take(parser, "("))
        return parse_group(parser, ')', value);
    if (take(parser, "["))
        return parse_list(parser, value);
    if (take(parser, "{")) {
        value->kind = VALUE_DICT;
        return parse_items(parser, '}', value, &has_comma);
    }
    if (first == '"' || first == '\'')
        return parse_string(parser, value);
    if (first == '.' || isdigit((uint8_t)first))
        return parse_number(parser, value);
    return parse_name_or_call(parser, value);
}

/* Takes the operations that bind at least as tightly as `precedence`. */
static bool parse_expression(Parser *parser, int precedence, Value *value) {
    if (++parser->depth > LIMIT_NESTING) {
        Value here = value_here(parser, VALUE_NONE);
        return FAIL_AT(&here, parser->error, "nested more than %d deep", LIMIT_NESTING);
    }
    if (!parse_operand(parser, value) || !charge_items(parser, value, value->count))
        return false;
    for (size_t i = 0; i < COUNT_OF(OPERATIONS);) {
        if (OPERATIONS[i].precedence < precedence || !take(parser, OPERATIONS[i].token)) {
            i++;
            continue;
        }
        Value right;
        if (!parse_expression(parser, OPERATIONS[i].right_precedence, &right) ||
            !fold_arithmetic(value, OPERATIONS[i].operation, &right, parser->arena,
                             parser->error) ||
            !charge_items(parser, value, value->count))
            return false;
        i = 0;
    }
    parser->depth--;
    return true;
}

bool value_parse(const char *text, Arena *arena, Value *value, Error *error) {
    Parser parser = {.at = text, .line_start = text, .line = 1, .arena = arena, .error = error};
    advance(&parser, 0);
    take_keyword(&parser); /* pasted code may start with `transform =` */
    *value = value_here(&parser, VALUE_LIST);
    return parse_group(&parser, '\0', value);
}
