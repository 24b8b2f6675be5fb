#include "ring/board.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Every access is sequentially consistent unless it says otherwise. That is what lets the last of
 * two workers to complete see the other's row, and a sleeper and a poster not miss each other. */

enum { ROW_DONE, ROW_FREE, ROW_OWNED /* + the owner */ };
enum { CACHE_LINE = 64 };

typedef struct {
    /* A generation above the first row that may be free. It only shortens the search: raising it is
     * a compare-and-swap, which fails if rows were freed meanwhile. */
    alignas(CACHE_LINE) _Atomic uint64_t hint;
    alignas(CACHE_LINE) _Atomic uint32_t rows[];
} PostedRows;

struct Board {
    Region region;
    int signal_fd;
    uint32_t slot_count, rows_per_slot;
    uint64_t lanes_offset, lane_size;
    _Atomic bool stopped;
    alignas(CACHE_LINE) _Atomic uint32_t news; /* the futex */
    _Atomic uint32_t sleepers;                 /* too high after a death, which costs only a call */
    alignas(CACHE_LINE) _Atomic uint64_t front, back;
    _Atomic uint32_t queue[];
};

static PostedRows *lane_of(const Board *board, uint32_t slot) {
    return (PostedRows *)((uint8_t *)board + board->lanes_offset + slot * board->lane_size);
}

Board *board_create(uint32_t slot_count, uint32_t rows_per_slot, RegionSharing sharing,
                    Error *error) {
    uint64_t lanes_offset = ROUND_UP(sizeof(Board) + slot_count * sizeof(uint32_t), CACHE_LINE);
    uint64_t lane_size =
        ROUND_UP(sizeof(PostedRows) + rows_per_slot * sizeof(uint32_t), CACHE_LINE);
    Region region;
    if (!region_map(&region, lanes_offset + slot_count * lane_size, sharing, "the work board",
                    error))
        return NULL;
    Board *board = (Board *)region.memory;
    board->region = region;
    board->slot_count = slot_count;
    board->rows_per_slot = rows_per_slot;
    board->lanes_offset = lanes_offset;
    board->lane_size = lane_size;
    board->signal_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (board->signal_fd >= 0)
        return board;
    error_set(error, ERROR_SYSTEM, "can't make an eventfd: %s", errno_text(errno));
    region_unmap(&region);
    return NULL;
}

void board_destroy(Board *board) {
    if (!board)
        return;
    Region region = board->region;
    close(board->signal_fd);
    region_unmap(&region);
}

void board_enqueue(Board *board, uint32_t slot) {
    board->queue[board->back % board->slot_count] = slot;
    board->back++;
}

uint32_t board_queue_length(const Board *board) {
    return (uint32_t)(board->back - board->front);
}

uint32_t board_queued_slot(const Board *board, uint32_t place) {
    return board->queue[(board->front + place) % board->slot_count];
}

void board_dequeue(Board *board) {
    board->front++;
}

static void wake_workers(Board *board, uint32_t count) {
    board->news++;
    if (board->sleepers)
        syscall(SYS_futex, &board->news, FUTEX_WAKE, MIN(count, INT_MAX), NULL, NULL, 0);
}

/* Begins the next generation, at row 0. */
static void restart_search(PostedRows *lane) {
    uint64_t hint = lane->hint;
    while (!atomic_compare_exchange_weak(&lane->hint, &hint, (hint | UINT32_MAX) + 1))
        continue;
}

void board_post(Board *board, uint32_t slot, uint32_t rows) {
    PostedRows *lane = lane_of(board, slot);
    for (uint32_t row = 0; row < rows; row++)
        atomic_store_explicit(&lane->rows[row], ROW_FREE, memory_order_release);
    restart_search(lane);
    wake_workers(board, rows);
}

/* Rows finish roughly in order, so looking at the later ones first ends early. */
static bool all_done(const Board *board, const PostedRows *lane, uint32_t from) {
    for (uint32_t row = from; row < board->rows_per_slot; row++) {
        if (lane->rows[row] != ROW_DONE)
            return false;
    }
    while (from > 0) {
        if (lane->rows[--from] != ROW_DONE)
            return false;
    }
    return true;
}

bool board_is_complete(const Board *board, uint32_t slot) {
    return all_done(board, lane_of(board, slot), board->rows_per_slot);
}

int board_signal_fd(const Board *board) {
    return board->signal_fd;
}

void board_clear_signal(Board *board) {
    eventfd_t count;
    eventfd_read(board->signal_fd, &count);
}

void board_stop(Board *board) {
    board->stopped = true;
    wake_workers(board, UINT32_MAX);
}

static uint32_t claim_in_slot(Board *board, uint32_t slot, uint32_t owner, uint32_t most,
                              RowRef *rows) {
    PostedRows *lane = lane_of(board, slot);
    uint64_t hint = lane->hint;
    uint32_t row = (uint32_t)hint;
    uint32_t count = 0;
    for (; row < board->rows_per_slot && count < most; row++) {
        uint32_t expected = ROW_FREE;
        if (lane->rows[row] == ROW_FREE &&
            atomic_compare_exchange_strong(&lane->rows[row], &expected, ROW_OWNED + owner))
            rows[count++] = (RowRef){slot, row};
    }
    if (row != (uint32_t)hint)
        atomic_compare_exchange_strong(&lane->hint, &hint, hint - (uint32_t)hint + row);
    return count;
}

/* The queue may move under this loop. A stale entry names some other slot, whose free rows are
 * just as good. */
uint32_t board_claim(Board *board, uint32_t owner, uint32_t most, RowRef *rows) {
    uint32_t count = 0;
    for (uint64_t place = board->front; count < most && place < board->back; place++)
        count += claim_in_slot(board, board->queue[place % board->slot_count], owner, most - count,
                               rows + count);
    return count;
}

void board_complete(Board *board, RowRef row) {
    PostedRows *lane = lane_of(board, row.slot);
    lane->rows[row.row] = ROW_DONE;
    if (all_done(board, lane, row.row))
        eventfd_write(board->signal_fd, 1);
}

uint32_t board_ticket(const Board *board) {
    return board->news;
}

void board_sleep(Board *board, uint32_t ticket) {
    board->sleepers++;
    if (!board->stopped)
        syscall(SYS_futex, &board->news, FUTEX_WAIT, ticket, NULL, NULL, 0);
    board->sleepers--;
}

bool board_is_stopped(const Board *board) {
    return board->stopped;
}

bool board_is_owned(const Board *board, RowRef row, uint32_t owner) {
    return lane_of(board, row.slot)->rows[row.row] == ROW_OWNED + owner;
}

void board_recover(Board *board, uint32_t owner) {
    for (uint32_t slot = 0; slot < board->slot_count; slot++) {
        PostedRows *lane = lane_of(board, slot);
        for (uint32_t row = 0; row < board->rows_per_slot; row++) {
            if (lane->rows[row] == ROW_OWNED + owner)
                lane->rows[row] = ROW_FREE;
        }
        restart_search(lane);
    }
    wake_workers(board, UINT32_MAX);
    eventfd_write(board->signal_fd, 1);
}
