/* Any bytes as a server's answer, and as a message with URLs in it. Nothing is sent anywhere. */
#include <stdlib.h>

#include "base/text.h"
#include "base/url.h"
#include "io/remote/transfer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Buffer out = {0};
    Transfer transfer = {.range = {.offset = 4, .size = 8, .out = &out}};
    response_reset(&transfer.response);
    Lines lines = {.rest = {data, size}};
    Bytes line;
    while (lines_next(&lines, &line) && line.size) {
        response_take_header(&transfer.response, line);
        if (response_next_link(line).size >= line.size)
            abort();
    }
    while (lines_next(&lines, &line) && transfer_take_body(&transfer, line))
        continue;
    if (!transfer_settle(&transfer, true))
        transfer_explain_status(&transfer, &(Error){0});
    if (out.size != transfer.received || out.size > transfer.range.size)
        abort();

    out.size = 0;
    buffer_append(&out, data, size);
    if (strlen(url_hub_parts((char *)out.data).path) > size)
        abort();
    url_remove_secrets((char *)out.data);
    buffer_free(&out);
    return 0;
}
