#include "io/remote/hub_listing.h"

#include "base/json.h"
#include "base/name_table.h"
#include "base/url.h"
#include "io/path.h"

enum { LARGEST_PAGE = 64 << 20 };

static bool take_page(Bytes page, Bytes start, ListingDepth depth, Buffer *names, Error *error) {
    Arena arena = {0};
    JsonItems entries = json_items(json_skip_space(page));
    bool is_listing = json_is_array(json_skip_space(page));
    for (Bytes entry, type, path; is_listing && json_next(&entries, NULL, &entry);) {
        arena_reset(&arena);
        is_listing = json_find(entry, "type", &type) && json_find(entry, "path", &path);
        if (!is_listing)
            break;
        bool is_file = json_string_is(type, "file");
        path = json_text(path, &arena);
        if (bytes_start_with(path, start.data, start.size) &&
            (is_file || depth != LIST_ALL_LEVELS)) {
            buffer_format(names, "%.*s%s", BYTES_ARG(bytes_after(path, start.size)),
                          is_file ? "" : "/");
            buffer_append(names, "", 1);
        }
    }
    arena_free(&arena);
    return (is_listing && json_end(&entries)) ||
           FAIL(error, ERROR_SYSTEM, "the answer is not a listing of the hub; check HF_ENDPOINT");
}

bool hub_list(Client *client, const char *prefix, ListingDepth depth, Buffer *names, Error *error) {
    Arena arena = {0};
    Buffer page = {0}, next = {0};
    NameTable seen = {0};
    Bytes start = bytes_of_text(url_hub_parts(prefix).path);
    size_t folder_size = strlen(prefix) - path_name(start).size;
    HttpRange range = {.url = arena_text(&arena, (Bytes){(const uint8_t *)prefix, folder_size}),
                       .listing_query =
                           depth == LIST_ALL_LEVELS ? "recursive=true" : "recursive=false",
                       .size = SIZE_UNKNOWN,
                       .limit = LARGEST_PAGE,
                       .decodes = true,
                       .out = &page,
                       .next_page = &next};
    bool ok;
    do {
        Download download;
        page.size = 0;
        client_start(client, &download, &range);
        while (!download.is_done)
            client_work(client);
        *error = download.transfer.error;
        size_t pages = seen.count;
        ok = error->kind == ERROR_NONE &&
             take_page(buffer_bytes(&page), start, depth, names, error) &&
             (name_table_add(&seen, buffer_bytes(&next)) == pages ||
              FAIL(error, ERROR_SYSTEM, "the listing's pages go in a circle; check HF_ENDPOINT"));
        range.address = arena_text(&arena, buffer_bytes(&next));
    } while (ok && next.size && (depth != LIST_FIRST_NAMES || !names->size));
    name_table_free(&seen);
    buffer_free(&page);
    buffer_free(&next);
    arena_free(&arena);
    return ok;
}
