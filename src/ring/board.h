/* Who works on which row. One engine thread posts slots, and any worker claims their rows, oldest
 * batch first. There is no lock: each row has one word that is free, done, or names its owner, so
 * whatever instant a worker dies at, board_recover can tell what it left. board.pml models this. */
#pragma once

#include "ring/region.h"

typedef struct Board Board;

typedef struct {
    uint32_t slot, row;
} RowRef;

Board *board_create(uint32_t slot_count, uint32_t rows_per_slot, RegionSharing sharing,
                    Error *error);
void board_destroy(Board *board);

/* --- The engine. A slot joins the queue, is posted once for each pass over its rows, and leaves
 * from the front. It may be posted again, or leave, only when it is complete. --- */

void board_enqueue(Board *board, uint32_t slot);
uint32_t board_queue_length(const Board *board);
uint32_t board_queued_slot(const Board *board, uint32_t place);
void board_dequeue(Board *board);

/* Workers see all that the engine wrote before this. */
void board_post(Board *board, uint32_t slot, uint32_t rows);
/* When true, the engine sees all that workers wrote to the rows. */
bool board_is_complete(const Board *board, uint32_t slot);

/* Readable once a slot may have become complete; board_clear_signal resets it. */
int board_signal_fd(const Board *board);
void board_clear_signal(Board *board);

/* Ends every board_sleep, now and later. */
void board_stop(Board *board);

/* --- Workers, each with an `owner` number of its own. --- */

/* Claims up to `most` rows, and returns how many. */
uint32_t board_claim(Board *board, uint32_t owner, uint32_t most, RowRef *rows);
void board_complete(Board *board, RowRef row);

/* Take a ticket, try to claim, and if that gives nothing, sleep until there is news since then. */
uint32_t board_ticket(const Board *board);
void board_sleep(Board *board, uint32_t ticket);
bool board_is_stopped(const Board *board);

/* --- Whoever knows that `owner` is dead. --- */

bool board_is_owned(const Board *board, RowRef row, uint32_t owner);
/* Frees its rows, and repeats the wake-ups that it may have swallowed or not sent. */
void board_recover(Board *board, uint32_t owner);
