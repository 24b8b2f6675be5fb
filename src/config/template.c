#include "config/template.h"

#include "base/text.h"

static const uint8_t *find_slash(Bytes text) {
    return memchr(text.data, '/', text.size);
}

/* One slash alone belongs to the name, as in TensorFlow's "image/filename". */
static void read_braces(Bytes inside, Arena *arena, TemplatePiece *piece) {
    const uint8_t *end = inside.data + inside.size, *first = find_slash(inside);
    const uint8_t *second = first ? find_slash(bytes_between(first + 1, end)) : NULL;
    piece->name = arena_text(arena, text_trim(bytes_between(inside.data, second ? first : end)));
    if (second) {
        piece->old = bytes_between(first + 1, second);
        piece->new = bytes_between(second + 1, end);
    }
}

bool template_parse(const char *text, Arena *arena, Template *template, Error *error) {
    *template = (Template){.pieces = arena_calloc(arena, strlen(text) + 1, sizeof(TemplatePiece))};
    for (const char *at = text;;) {
        TemplatePiece *piece = &template->pieces[template->count++];
        const char *open = strchrnul(at, '{'), *close = strchr(open, '}');
        *piece = (TemplatePiece){bytes_between(at, open), .column = TEMPLATE_KEY,
                                 .new = bytes_of_text("")};
        if (!*open)
            return true;
        if (!close)
            return FAIL(error, ERROR_USAGE, "a brace in '%s' is never closed", text);
        read_braces(bytes_between(open + 1, close), arena, piece);
        if (!*piece->name || (piece->old.data && !piece->old.size))
            return FAIL(error, ERROR_USAGE,
                        "'%.*s' is incomplete; write {key}, {COLUMN} or {key/OLD/NEW}",
                        BYTES_ARG(bytes_between(open, close + 1)));
        at = close + 1;
    }
}

static const uint8_t *find_last(Bytes text, Bytes part) {
    for (size_t at = text.size; at-- > 0;) {
        if (bytes_start_with(bytes_after(text, at), part.data, part.size))
            return text.data + at;
    }
    return NULL;
}

Bytes template_fill(const Template *template, Bytes key, const Bytes *cells, Arena *arena,
                    const TemplatePiece **lacking) {
    const char *path = "";
    for (const TemplatePiece *piece = template->pieces; piece < template->pieces + template->count;
         piece++) {
        Bytes value = !piece->name                    ? bytes_of_text("")
                      : piece->column == TEMPLATE_KEY ? key
                                                      : cells[piece->column];
        const uint8_t *old =
            piece->old.size ? find_last(value, piece->old) : value.data + value.size;
        if (!old && piece->old.size) {
            if (lacking)
                *lacking = piece;
            return bytes_of_text("");
        }
        Bytes before = bytes_between(value.data, old);
        path = arena_format(arena, "%s%.*s%.*s%.*s%.*s", path, BYTES_ARG(piece->text),
                            BYTES_ARG(before), BYTES_ARG(piece->new),
                            BYTES_ARG(bytes_after(value, before.size + piece->old.size)));
    }
    return bytes_of_text(path);
}
