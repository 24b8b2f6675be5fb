#include "transform/listing.h"

#include "base/report.h"
#include "transform/registry.h"

/* As a call would be written: Resize(size, interpolation='bilinear'). */
static void write_arguments(const Operator *op, Buffer *out) {
    buffer_format(out, "(");
    for (const Parameter *parameter = op->parameters; parameter && parameter->name; parameter++)
        buffer_format(out, "%s%s%s%s", parameter == op->parameters ? "" : ", ", parameter->name,
                      parameter->fallback ? "=" : "", parameter->fallback ?: "");
    buffer_format(out, ")");
}

static void write_text(const Operator *op, Buffer *out) {
    buffer_format(out, "%s", op->name);
    write_arguments(op, out);
    buffer_format(out, "\n    %s\n", op->help);
    for (const Parameter *parameter = op->parameters; parameter && parameter->name; parameter++) {
        buffer_format(out, "    %s: ", parameter->name);
        parameter_describe(parameter, out);
        buffer_format(out, "\n");
    }
}

static void write_json(const Operator *op, Buffer *out) {
    Report *report = report_new_object();
    report_add_text(report, "name", op->name);
    report_add_integer(report, "version", MAX(op->version, 1));
    report_add_text(report, "help", op->help);
    Report *arguments = report_add(report, "arguments", report_new_array());
    for (const Parameter *parameter = op->parameters; parameter && parameter->name; parameter++) {
        Buffer type = {0};
        parameter_describe(parameter, &type);
        Report *argument = report_add(arguments, NULL, report_new_object());
        report_add_text(argument, "name", parameter->name);
        report_add_text(argument, "type", (const char *)type.data);
        report_add_text(argument, "default", parameter->fallback);
        buffer_free(&type);
    }
    report_write(report, REPORT_ONE_LINE, out);
}

/* Empties `text` into short lines, a sentence starting its own, as mandoc likes them. */
static void move_to_roff(Buffer *text, Buffer *out) {
    enum { WIDTH = 56 };
    size_t line_start = out->size;
    for (const char *at = (const char *)text->data; *at; at++) {
        bool is_full = out->size - line_start + strcspn(at + 1, " ") >= WIDTH;
        if (*at == ' ' && (is_full || out->data[out->size - 1] == '.')) {
            buffer_format(out, "\n");
            line_start = out->size;
        } else if (*at == '\'' || *at == '-' || *at == '\\') {
            buffer_format(out, "%s", *at == '\'' ? "\\(aq" : *at == '-' ? "\\-" : "\\e");
        } else {
            buffer_append(out, at, 1);
        }
    }
    buffer_format(out, "\n");
    text->size = 0;
}

static void write_roff(const Operator *op, Buffer *out) {
    Buffer text = {0};
    buffer_format(out, ".SS %s\n", op->name);
    buffer_format(&text, "%s", op->help);
    move_to_roff(&text, out);
    for (const Parameter *parameter = op->parameters; parameter && parameter->name; parameter++) {
        buffer_format(out, "%s\n\\fB%s\\fR", parameter == op->parameters ? ".PP" : ".br",
                      parameter->name);
        buffer_format(&text, "%s%s: ", parameter->fallback ? "=" : "", parameter->fallback ?: "");
        parameter_describe(parameter, &text);
        move_to_roff(&text, out);
    }
    buffer_free(&text);
}

static const struct {
    void (*write)(const Operator *op, Buffer *out);
    const char *opening, *separator, *closing;
} STYLES[] = {
    [LISTING_TEXT] = {write_text, "", "\n", ""},
    [LISTING_JSON] = {write_json, "[\n", ",\n", "\n]"},
    [LISTING_ROFF] = {write_roff, "", "", ""},
};

void operators_describe(Registry *registry, ListingStyle style, Buffer *out) {
    OperatorTable operators = registry_operators(registry);
    for (size_t i = 0; i < operators.count; i++) {
        buffer_format(out, "%s", i == 0 ? STYLES[style].opening : STYLES[style].separator);
        STYLES[style].write(operator_table_at(&operators, i), out);
    }
    buffer_format(out, "%s", STYLES[style].closing);
    operator_table_release(&operators);
}
