#include "base/report.h"

#include <criterion/criterion.h>
#include <math.h>

Test(report, is_valid_json_whatever_the_bytes) {
    Report *report = report_new_object();
    report_add_text(report, "k\xff", "\u00e9/\xe9\x1b\x7f\xc2\x9b\"");
    Report *list = report_add(report, "list", report_new_array());
    report_add_real(list, NULL, 1.0 / 3, 2);
    report_add_real(list, NULL, NAN, 2);
    Report *row = report_new_object();
    report_add_text(row, "name", "\x80");
    report_add_row(list, row);
    Buffer text = {0};
    report_write(report, REPORT_ONE_LINE, &text);
    cr_expect_str_eq((const char *)text.data,
                     "{ \"k\\udcff\": \"\u00e9/\\udce9\\u001b\\u007f\\u009b\\\"\", "
                     "\"list\": [ 0.33, null, { \"name\": \"\\udc80\" } ] }");
    buffer_free(&text);
}
