#include "source/columnar/cell_text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/json_text.h"

enum { TEXT_SIZE = 96, SECONDS_A_DAY = 86400, JULIAN_1970 = 2440588, NANO_DIGITS = 9 };

/* Finding the fewest digits takes up to three tries, which long vectors are spared. */
enum { MOST_SHORTENED = 64 };

static void format_scaled(char *out, __int128 number, int scale) {
    unsigned __int128 rest = number < 0 ? -(unsigned __int128)number : (unsigned __int128)number;
    char digits[TEXT_SIZE], *at = digits + sizeof digits;
    *--at = '\0';
    for (int place = 0; rest || place <= scale; place++, rest /= 10) {
        if (place && place == scale)
            *--at = '.';
        *--at = (char)('0' + rest % 10);
    }
    snprintf(out, TEXT_SIZE, "%s%s", number < 0 ? "-" : "", at);
}

static void format_real(char *out, double number, bool is_double, bool is_shortest) {
    if (!isfinite(number)) {
        snprintf(out, TEXT_SIZE, "%s",
                 isnan(number) ? "NaN"
                 : number < 0  ? "-Infinity"
                               : "Infinity");
        return;
    }
    int most = is_double ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG;
    for (int digits = is_shortest ? most - 2 : most; digits <= most; digits++) {
        snprintf(out, TEXT_SIZE, "%.*g", digits, number);
        if (digits < most && (is_double ? strtod(out, NULL) : strtof(out, NULL)) == number)
            return;
    }
}

static void format_time(char *out, __int128 ticks, int scale, bool has_clock) {
    int64_t unit = (int64_t)pow(10, scale), fraction = (int64_t)((ticks % unit + unit) % unit);
    time_t seconds = (time_t)((ticks - fraction) / unit);
    struct tm parts = {0};
    gmtime_r(&seconds, &parts);
    size_t size = strftime(out, TEXT_SIZE, has_clock ? "%FT%T" : "%F", &parts);
    if (has_clock && fraction)
        snprintf(out + size, TEXT_SIZE - size, ".%0*lld", scale, (long long)fraction);
}

static void format_value(char *out, const Node *leaf, Bytes value, bool is_shortest) {
    if (leaf->value == VALUE_FLOAT) {
        format_real(out, value_as_real(leaf, value), value.size == sizeof(double), is_shortest);
    } else if (leaf->value == VALUE_BOOL) {
        snprintf(out, TEXT_SIZE, "%s", value.data[0] ? "true" : "false");
    } else if (leaf->value == VALUE_INT96) {
        __int128 days = (int64_t)load_le32(value.data + sizeof(int64_t)) - JULIAN_1970;
        format_time(out, days * SECONDS_A_DAY * 1000000000 + load_le64(value.data), NANO_DIGITS,
                    true);
    } else if (leaf->value == VALUE_DATE) {
        format_time(out, value_as_whole(leaf, value) * SECONDS_A_DAY, 0, false);
    } else if (leaf->value == VALUE_TIMESTAMP) {
        format_time(out, value_as_whole(leaf, value), leaf->scale, true);
    } else {
        format_scaled(out, value_as_whole(leaf, value), leaf->scale);
    }
}

static bool is_string(const Node *leaf) {
    return leaf->value == VALUE_TEXT || leaf->value == VALUE_BYTES;
}

Bytes value_as_text(const Node *leaf, Bytes value, Arena *arena) {
    if (is_string(leaf))
        return value;
    char *text = arena_alloc(arena, TEXT_SIZE);
    format_value(text, leaf, value, true);
    return bytes_of_text(text);
}

typedef struct {
    uint32_t next, end;
} EntryRange;

/* Puts a row together again from the entries of its leaves. */
typedef struct {
    const Table *table;
    int target, target_end;
    const Entries *leaves;
    EntryRange *cursors;
    bool is_shortest;
    Buffer text;
} CellText;

static void append_text(CellText *assembly, const char *text) {
    buffer_append(&assembly->text, text, strlen(text));
}

static void append_value(CellText *assembly, const Node *leaf, Bytes value) {
    char text[TEXT_SIZE];
    if (!is_string(leaf))
        format_value(text, leaf, value, assembly->is_shortest);
    if (leaf_is_number(leaf))
        append_text(assembly, text);
    else
        json_append_string(&assembly->text, is_string(leaf) ? value : bytes_of_text(text));
}

/* The first leaf that is below both `node` and the target, by its distance from the target. */
static int first_leaf(const CellText *assembly, int node) {
    int leaf = MAX(node, assembly->target);
    while (table_node(assembly->table, leaf)->kind != NODE_LEAF)
        leaf++;
    return leaf - assembly->target;
}

/* A null or an empty list takes one entry of each leaf below it. */
static bool append_gap(CellText *assembly, int node, const char *text) {
    int end = MIN(table_node(assembly->table, node)->end, assembly->target_end);
    for (int at = MAX(node, assembly->target); at < end; at++) {
        EntryRange *cursor = &assembly->cursors[at - assembly->target];
        if (table_node(assembly->table, at)->kind == NODE_LEAF && cursor->next++ == cursor->end)
            return false;
    }
    append_text(assembly, text);
    return true;
}

static bool append_node(CellText *assembly, int number);

static bool append_struct(CellText *assembly, int number) {
    const Table *table = assembly->table;
    int child = number + 1;
    if (number < assembly->target) {
        while (table_node(table, child)->end <= assembly->target)
            child = table_node(table, child)->end;
        return append_node(assembly, child);
    }
    for (; child < table_node(table, number)->end; child = table_node(table, child)->end) {
        append_text(assembly, child == number + 1 ? "{" : ", ");
        json_append_string(&assembly->text, bytes_of_text(table_node(table, child)->name));
        append_text(assembly, ": ");
        if (!append_node(assembly, child))
            return false;
    }
    append_text(assembly, "}");
    return true;
}

static bool append_node(CellText *assembly, int number) {
    const Node *node = table_node(assembly->table, number);
    int leaf = first_leaf(assembly, number);
    const Entries *entries = &assembly->leaves[leaf];
    EntryRange *cursor = &assembly->cursors[leaf];
    if (cursor->next == cursor->end)
        return false;
    if (entries->defined[cursor->next] < node->defined)
        return append_gap(assembly, number, "null");
    if (node->kind == NODE_STRUCT)
        return append_struct(assembly, number);
    if (node->kind == NODE_LEAF) {
        append_value(assembly, node, entries_value(entries, cursor->next++));
        return true;
    }
    if (entries->defined[cursor->next] == node->defined)
        return append_gap(assembly, number, "[]");
    const char *mark = "[";
    do {
        append_text(assembly, mark);
        mark = ", ";
        if (!append_node(assembly, number + 1))
            return false;
    } while (cursor->next < cursor->end && entries->repeated[cursor->next] == node->repeated);
    append_text(assembly, "]");
    return true;
}

bool cell_as_text(const Table *table, int node, const Entries *leaves, uint64_t row, Arena *arena,
                  Bytes *text, Error *error) {
    const Node *target = table_node(table, node);
    *text = (Bytes){0};
    if (target->kind == NODE_LEAF && !target->repeated) {
        if (entries_have_value(leaves, (uint32_t)row))
            *text = value_as_text(target, entries_value(leaves, (uint32_t)row), arena);
        return true;
    }
    int count = target->end - node;
    CellText assembly = {table,
                         node,
                         target->end,
                         leaves,
                         .cursors = arena_calloc(arena, count, sizeof(EntryRange)),
                         .is_shortest = true};
    for (int i = 0; i < count; i++) {
        if (target[i].kind != NODE_LEAF)
            continue;
        EntryRange *cursor = &assembly.cursors[i];
        *cursor = (EntryRange){entries_row_start(&leaves[i], row),
                               entries_row_start(&leaves[i], row + 1)};
        assembly.is_shortest &= cursor->end - cursor->next <= MOST_SHORTENED;
    }
    bool ok = append_node(&assembly, TABLE_ROOT);
    for (int i = 0; i < count; i++)
        ok &= assembly.cursors[i].next == assembly.cursors[i].end;
    if (ok && !bytes_are(buffer_bytes(&assembly.text), "null"))
        *text = arena_copy(arena, buffer_bytes(&assembly.text));
    buffer_free(&assembly.text);
    return ok || FAIL(error, ERROR_DATA, "its nesting levels are damaged");
}
