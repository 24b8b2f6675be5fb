#include "transform/known_operators.h"

#include "transform/operators/builtin.h"
#include "transform/plugin.h"

static const Operator *const BUILT_IN[] = {
    BATCH_OPERATORS,   BOX_OPERATORS,    COLOR_OPERATORS,  CONTAINER_OPERATORS, CROP_OPERATORS,
    DEGRADE_OPERATORS, POLICY_OPERATORS, RESIZE_OPERATORS, TENSOR_OPERATORS,    TIMM_OPERATORS,
    FIT_OPERATORS,     VIEW_OPERATORS,   WARP_OPERATORS,   YOLO_OPERATORS,
};

Registry *registry_create(TextList plugins, Error *error) {
    Registry *registry = registry_create_empty();
    bool is_filled = true;
    for (size_t i = 0; i < COUNT_OF(BUILT_IN); i++)
        for (const Operator *op = BUILT_IN[i]; is_filled && op->name; op++)
            is_filled = registry_register(registry, op, NULL, NULL, error);
    for (size_t i = 0; is_filled && i < plugins.count; i++)
        is_filled = plugin_load(registry, plugins.items[i], error);
    if (is_filled)
        return registry;
    registry_destroy(registry);
    return NULL;
}
