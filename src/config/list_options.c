/* --encoding, --delimiter and --header, checked before any list is read. */
#include <strings.h>

#include "base/macros.h"
#include "config/derive.h"
#include "config/options.h"
#include "io/text_file.h"

/* 0 if `text` names none. */
static char parse_delimiter(const char *text) {
    static const struct {
        const char *name;
        char delimiter;
    } NAMED[] = {{"tab", '\t'}, {"\\t", '\t'}, {"space", ' '}, {"none", '\n'}};
    for (size_t i = 0; i < COUNT_OF(NAMED); i++) {
        if (strcasecmp(text, NAMED[i].name) == 0)
            return NAMED[i].delimiter;
    }
    if (strlen(text) != 1 || (uint8_t)*text >= 0x80 || strchr("\"\r", *text))
        return '\0';
    return *text;
}

bool derive_list_options(Settings *settings, Error *error) {
    SourceSettings *source = &settings->source;
    if (source->header_switch != SETTING_AUTO)
        source->header = source->header_switch ? HEADER_PRESENT : HEADER_ABSENT;
    if (source->encoding && !text_encoding_exists(source->encoding))
        return FAIL(error, ERROR_USAGE,
                    "%s: '%s' is unknown to this system's iconv; `iconv --list` has the names",
                    settings_origin(settings, "encoding"), source->encoding);
    if (source->delimiter_text && !(source->delimiter = parse_delimiter(source->delimiter_text)))
        return FAIL(error, ERROR_USAGE,
                    "%s: '%s' can't separate cells; give one ASCII character other than a quote, "
                    "or tab, space or none",
                    settings_origin(settings, "delimiter"), source->delimiter_text);
    return true;
}
