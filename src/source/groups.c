#include "source/groups.h"

#include "source/class_source.h"
#include "source/label_option.h"

static bool open_group(const SourceSettings *settings, IndexStore *indexes, Arena *arena,
                       OpenGroup *group, PartList *parts, Error *error) {
    const char *shared = index_store_path(indexes);
    if (settings->index && strcmp(settings->index, shared ?: "") != 0 &&
        !(indexes = group->indexes = index_store_open(settings, error)))
        return false;
    return parts_open(settings, indexes, class_map_read, arena, parts, error) &&
           (!group->indexes || index_store_save(indexes, error));
}

bool groups_open(const SourceSettings *settings, IndexStore *indexes, Arena *arena,
                 GroupList *groups, PartList *parts, Error *error) {
    groups->count = MAX(settings->group_count, 1);
    groups->items = arena_calloc(arena, groups->count, sizeof *groups->items);
    Buffer all = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < groups->count; i++) {
        const SourceSettings *own = settings->groups ? &settings->groups[i] : settings;
        PartList opened = {0};
        ok = open_group(own, indexes, arena, &groups->items[i], &opened, error);
        for (OpenPart *part = opened.items; part < opened.items + opened.count; part++) {
            part->settings = own;
            part->group = i;
            if (labels_are_off(own) && !labels_are_off(settings))
                part->part.info.label_kind = LABEL_NONE;
        }
        groups->items[i].first_part = parts->count;
        groups->items[i].part_count = opened.count;
        buffer_append(&all, opened.items, opened.count * sizeof *opened.items);
        parts->count += opened.count;
        parts->left_out = parts->left_out ?: opened.left_out;
    }
    parts->items = (OpenPart *)arena_text(arena, buffer_bytes(&all));
    buffer_free(&all);
    return ok;
}

void groups_close(GroupList *groups) {
    for (size_t i = 0; i < groups->count; i++)
        index_store_close(groups->items[i].indexes);
}
