#include "ring/board.h"

#include <criterion/criterion.h>
#include <poll.h>

enum { SLOTS = 3, ROWS = 4 };

static Board *board;
static RowRef rows[SLOTS * ROWS];

static void create(void) {
    Error error;
    board = board_create(SLOTS, ROWS, REGION_PRIVATE, &error);
    cr_assert_not_null(board, "%s", error.message);
}

static void destroy(void) {
    board_destroy(board);
}

TestSuite(board, .init = create, .fini = destroy);

static void offer(uint32_t slot, uint32_t count) {
    board_enqueue(board, slot);
    board_post(board, slot, count);
}

/* One call may stop at a slot's end. */
static uint32_t claim_all(uint32_t owner) {
    uint32_t count = 0;
    for (uint32_t more; (more = board_claim(board, owner, COUNT_OF(rows) - count, rows + count));)
        count += more;
    return count;
}

static bool is_signalled(void) {
    return poll(&(struct pollfd){board_signal_fd(board), POLLIN, 0}, 1, 0) == 1;
}

Test(board, rows_go_out_once_and_oldest_first) {
    cr_expect_eq(claim_all(0), 0);
    offer(2, 3);
    offer(0, 2);
    cr_assert_eq(board_claim(board, 0, 1, rows), 1);
    cr_expect(rows[0].slot == 2 && rows[0].row == 0);
    cr_assert_eq(claim_all(1), 4);
    cr_expect_arr_eq(rows, ((RowRef[]){{2, 1}, {2, 2}, {0, 0}, {0, 1}}), 4 * sizeof *rows);
    cr_expect(board_is_owned(board, rows[0], 1) && !board_is_owned(board, rows[0], 0));
    cr_expect(board_queue_length(board) == 2 && board_queued_slot(board, 0) == 2);
}

Test(board, a_slot_is_complete_with_its_last_row) {
    offer(1, 2);
    cr_assert_eq(claim_all(0), 2);
    board_complete(board, rows[1]);
    cr_expect_not(board_is_complete(board, 1));
    board_complete(board, rows[0]);
    cr_expect(board_is_complete(board, 1) && is_signalled());
    board_clear_signal(board);
    cr_expect_not(is_signalled());

    board_post(board, 1, 1);
    cr_expect_not(board_is_complete(board, 1));
    cr_expect_eq(claim_all(0), 1);
}

Test(board, a_dead_worker_leaves_only_its_open_rows) {
    offer(0, ROWS);
    RowRef dead[2], alive;
    cr_assert_eq(board_claim(board, 5, 2, dead), 2);
    cr_assert_eq(board_claim(board, 6, 1, &alive), 1);
    board_complete(board, dead[0]);
    board_recover(board, 5);
    cr_assert_eq(claim_all(7), 2);
    cr_expect_eq(1 << rows[0].row | 1 << rows[1].row, 1 << dead[1].row | 1 << (ROWS - 1));
    cr_expect(board_is_owned(board, alive, 6));
}

Test(board, no_one_sleeps_through_news) {
    uint32_t ticket = board_ticket(board);
    offer(0, 1);
    cr_expect_neq(board_ticket(board), ticket);
    board_sleep(board, ticket);
    cr_expect_not(board_is_stopped(board));
    board_stop(board);
    board_sleep(board, board_ticket(board));
    cr_expect(board_is_stopped(board));
}
