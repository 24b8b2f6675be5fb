/* A model of board.c, with the engine and the fork server that drive it. Each step here is one
 * atomic access there. scripts/check-model searches it exhaustively, and shows that it holds that
 *   - a row has one live writer, and a slot is never dealt again while one is at work in it;
 *   - batches leave in order and whole, through seeks and through kills at any instant;
 *   - no wake-up is lost: the run always ends.
 * Each BREAK_ macro takes out one safeguard, to prove that the search can fail. */

#define WORKERS 2
#define DONE 0
#define FREE 1
#define OWNED 2
#define AT(slot, row) ((slot) * ROWS + (row))
#define COMPLETE(slot) (word[AT(slot, 0)] == DONE && word[AT(slot, ROWS - 1)] == DONE)

byte word[SLOTS * ROWS], content[SLOTS * ROWS], writers[SLOTS * ROWS];
byte hint[SLOTS], generation[SLOTS], dealt_batch[SLOTS];
bool dropped[SLOTS];
byte queue[SLOTS], front, back, news, sleepers;
bool signalled, asleep[WORKERS], killed[WORKERS], dead[WORKERS];

inline wake_workers() {
    news++;
    if
    :: atomic { sleepers > 0 -> asleep[0] = false; asleep[1] = false }
    :: else
    fi
}

inline restart_search(slot) {
    atomic { generation[slot]++; hint[slot] = 0 }
}

inline claim_in_slot() {
    atomic { row = hint[slot]; seen = generation[slot] }
    do
    :: atomic { row < ROWS && !has_row ->
        if
        :: word[AT(slot, row)] == FREE -> word[AT(slot, row)] = OWNED + me; has_row = true
        :: else
        fi;
        row++ }
    :: else -> break
    od;
    atomic {
#ifdef BREAK_GENERATION
        hint[slot] = row;
#else
        hint[slot] = (generation[slot] == seen && row > hint[slot] -> row : hint[slot]);
#endif
        seen = 0
    }
}

inline work_and_complete() {
    atomic { row--; ticket = 0; place = 0; is_writing = true; writers[AT(slot, row)]++;
             assert(writers[AT(slot, row)] == 1) }
    atomic { content[AT(slot, row)] = (dropped[slot] -> 0 : dealt_batch[slot]);
             writers[AT(slot, row)]--; is_writing = false }
    atomic { word[AT(slot, row)] = DONE; has_row = false; row = 0 }
    do
    :: atomic { row < ROWS && word[AT(slot, row)] == DONE -> row++ }
    :: else -> break
    od;
    atomic { signalled = signalled || row == ROWS; row = 0; slot = 0 }
}

proctype worker(byte me) {
    byte ticket, place, slot, row, seen;
    bool has_row, is_writing;
born:
    {
        do
        :: ticket = news;
           place = front;
           do
           :: atomic { !has_row && place < back -> slot = queue[place % SLOTS]; place++ }
              claim_in_slot()
           :: else -> break
           od;
           if
           :: has_row -> work_and_complete()
           :: else ->
              atomic { sleepers++; place = 0; slot = 0; row = 0 }
              atomic { asleep[me] = (news == ticket); ticket = 0 }
end_asleep:   !asleep[me];
              sleepers--
           fi
        od
    } unless { atomic { killed[me] ->
        if
        :: is_writing -> writers[AT(slot, row)]--
        :: else
        fi;
        ticket = 0; place = 0; slot = 0; row = 0; seen = 0; has_row = false; is_writing = false;
        asleep[me] = false; killed[me] = false; dead[me] = true } }
    !dead[me];
    goto born
}

/* The workers are alike, so it is enough to kill one of them. */
proctype fork_server() {
    byte at, kills;
end_waiting:
    do
    :: atomic { kills < KILLS -> kills++; killed[0] = true }
       dead[0];
       for (at : 0 .. SLOTS * ROWS - 1) {
           atomic { word[at] = (word[at] == OWNED -> FREE : word[at]) }
           if
           :: at % ROWS == ROWS - 1 -> restart_search(at / ROWS)
           :: else
           fi
       }
       wake_workers();
#ifndef BREAK_RESIGNAL
       signalled = true;
#endif
       atomic { dead[0] = false; at = 0 }
    :: break
    od
}

proctype engine() {
    byte slot, row, next = 1, delivered, seeks;
    do
    :: atomic { back < BATCHES && back - front < SLOTS ->
           slot = back % SLOTS;
           assert(writers[AT(slot, 0)] == 0 && writers[AT(slot, ROWS - 1)] == 0);
           dealt_batch[slot] = next; next++; dropped[slot] = false; queue[slot] = slot; back++ }
       for (row : 0 .. ROWS - 1) { word[AT(slot, row)] = FREE }
       restart_search(slot);
       wake_workers()
    :: atomic { seeks < SEEKS && front < back -> seeks++; next = delivered + 1;
           dropped[0] = true; dropped[SLOTS - 1] = true }
    :: front == BATCHES -> break
    :: front < back && (back == BATCHES || back - front == SLOTS) ->
       if
#ifdef BREAK_DRAIN
       :: dropped[front % SLOTS] -> front++
#endif
       :: atomic { COMPLETE(front % SLOTS) ->
              slot = front % SLOTS;
              delivered = delivered + !dropped[slot];
              assert(dropped[slot] ||
                     (content[AT(slot, 0)] == delivered && content[AT(slot, ROWS - 1)] == delivered));
              front++ }
       :: else -> atomic { signalled -> signalled = false }
       fi
    od
}

init {
    atomic { run worker(0); run worker(1); run fork_server(); run engine() }
}
