/* Any bytes as a server's answer, and as a message with URLs in it. Nothing is sent anywhere. */
#include <stdlib.h>

#include "base/text.h"
#include "base/url.h"
#include "io/remote/transfer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Buffer out = {0};
    Transfer transfer = {.wish = {.offset = 4, .size = 8, .out = &out}};
    transfer_expect_response(&transfer);
    Lines lines = {.rest = {data, size}};
    Bytes line;
    while (lines_next(&lines, &line) && line.size)
        transfer_take_header(&transfer, line);
    while (lines_next(&lines, &line) && transfer_take_body(&transfer, line))
        continue;
    if (!transfer_settle(&transfer, true))
        transfer_explain_status(&transfer, &(Error){0});
    if (out.size != transfer.received || out.size > transfer.wish.size)
        abort();

    out.size = 0;
    buffer_append(&out, data, size);
    url_remove_secrets((char *)out.data);
    buffer_free(&out);
    return 0;
}
