/* JSON reports, built with json-c. Each report_add function adds a member to an object or, where
 * `key` is NULL, an element to an array. A parent owns all that is added to it. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"

typedef struct json_object Report;

Report *report_new_object(void);
Report *report_new_array(void);
void report_free(Report *report);

/* Returns `value`, which is NULL for null. */
Report *report_add(Report *parent, const char *key, Report *value);
void report_add_text(Report *parent, const char *key, const char *text); /* NULL for null */
void report_add_integer(Report *parent, const char *key, int64_t value);
void report_add_real(Report *parent, const char *key, double value, int decimals);
void report_add_flag(Report *parent, const char *key, bool value);
/* Keeps only the finished object's text, on one line: this saves memory in long arrays. */
void report_add_row(Report *array, Report *object);

typedef enum { REPORT_ONE_LINE, REPORT_INDENTED } ReportStyle;

/* Both free `report`. Control characters are escaped, and a byte that isn't UTF-8 becomes the lone
 * surrogate that Python's os.fsdecode gives it. */
void report_write(Report *report, ReportStyle style, Buffer *out);
void report_print(Report *report, ReportStyle style);
