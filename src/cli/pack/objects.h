/* A sample's objects, on their way into a container. */
#pragma once

#include "engine/task.h"

/* As MXNet lays them out: floats, in shares of the image's sides, each box after its class. */
Bytes pack_objects_as_label(const TaskItem *item);

/* As source/container/packed_objects.h has them: as stored, or as any transform left them. */
void pack_objects_append(const TaskItem *item, Buffer *out);
