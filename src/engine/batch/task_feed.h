/* Deals a task's samples: each once, in order, with no epochs or ranks. */
#pragma once

#include "engine/batch/feed.h"
#include "engine/task.h"

enum { TASK_ROWS = 64 };

typedef struct TaskFeed TaskFeed;

/* Borrows both. A stream is opened by the first deal, so that workers don't inherit it. */
TaskFeed *task_feed_open(const Dataset *dataset, const Task *task);
void task_feed_close(TaskFeed *feed);

/* What a stream gave before it failed is dealt first. */
FeedStatus task_feed_deal(TaskFeed *feed, const Slot *slot, Error *error);
