#include "base/report.h"

#include <json-c/json_object.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

Report *report_new_object(void) {
    return must_have(json_object_new_object());
}

Report *report_new_array(void) {
    return must_have(json_object_new_array());
}

void report_free(Report *report) {
    json_object_put(report);
}

Report *report_add(Report *parent, const char *key, Report *value) {
    int failure =
        key ? json_object_object_add(parent, key, value) : json_object_array_add(parent, value);
    must_have(failure ? NULL : parent);
    return value;
}

void report_add_text(Report *parent, const char *key, const char *text) {
    report_add(parent, key, text ? must_have(json_object_new_string(text)) : NULL);
}

void report_add_integer(Report *parent, const char *key, int64_t value) {
    report_add(parent, key, must_have(json_object_new_int64(value)));
}

void report_add_real(Report *parent, const char *key, double value, int decimals) {
    char *text = must_format("%.*f", decimals, value);
    report_add(parent, key,
               isfinite(value) ? must_have(json_object_new_double_s(value, text)) : NULL);
    free(text);
}

void report_add_flag(Report *parent, const char *key, bool value) {
    report_add(parent, key, must_have(json_object_new_boolean(value)));
}

/* It lives as long as `report`. */
static const char *text_of(Report *report, ReportStyle style) {
    int flags = JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE |
                (style == REPORT_INDENTED ? JSON_C_TO_STRING_PRETTY : 0);
    return must_have((void *)json_object_to_json_string_ext(report, flags));
}

void report_add_row(Report *array, Report *object) {
    Report *row = report_add(array, NULL, must_have(json_object_new_int(0)));
    json_object_set_serializer(row, json_object_userdata_to_json_string,
                               must_strdup(text_of(object, REPORT_ONE_LINE)),
                               json_object_free_userdata);
    report_free(object);
}

/* json-c escapes only the controls below a space. The other bytes here can only be in strings. */
void report_write(Report *report, ReportStyle style, Buffer *out) {
    for (Bytes rest = bytes_of_text(text_of(report, style)); rest.size;) {
        size_t length = *rest.data < 0x80 ? 1 : text_utf8_length(rest);
        if (length == 0)
            buffer_format(out, "\\udc%02x", *rest.data);
        else if (text_control(rest) > ' ')
            buffer_format(out, "\\u%04x", text_control(rest));
        else
            buffer_append(out, rest.data, length);
        rest = bytes_after(rest, MAX(length, 1));
    }
    report_free(report);
}

void report_print(Report *report, ReportStyle style) {
    Buffer text = {0};
    report_write(report, style, &text);
    puts((const char *)text.data);
    buffer_free(&text);
}
