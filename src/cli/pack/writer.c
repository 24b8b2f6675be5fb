#include "cli/pack/writer.h"

#include "base/json_text.h"
#include "sample/stored_fields.h"
#include "source/container/pack_notes.h"
#include "source/container/packed_objects.h"
#include "source/label_option.h"

void pack_append_notes(const PackContents *contents, const char *label, const char *more,
                       Buffer *out) {
    const SourceInfo *source = contents->source;
    bool has_labels = source->label_kind != LABEL_NONE || source->has_boxes;
    buffer_format(out, PACK_NOTES_START "%d,%s\"label\":\"%s\",\"classes\":[", PACK_NOTES_VERSION,
                  more, has_labels ? label : NO_LABEL);
    if (source->class_names && (source->label_kind != LABEL_VECTOR || source->is_multi_hot))
        json_append_strings(out, source->class_names, source->class_count, ",");
    buffer_format(out, "],\"columns\":[");
    for (int i = 0; i < contents->settings->field_count; i++) {
        buffer_format(out, "%s", i ? "," : "");
        json_append_string(out, bytes_of_text(contents->settings->fields[i].name));
    }
    Buffer fields = {0};
    stored_fields_describe(contents->settings, &fields);
    buffer_format(out, "]%s%.*s", fields.size ? ",\"fields\":" : "", BYTES_ARG(fields));
    buffer_free(&fields);
    if (source->has_boxes) {
        buffer_format(out, ",\"objects\":");
        packed_objects_describe(source, out);
    }
    buffer_format(out, "}");
}
