#include "io/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/url.h"
#include "io/remote/fetcher.h"

enum {
    DISK_DEPTH = 32,
    /* Under --io auto, this many slow direct reads among the last eight start a spell of reading
     * ahead. After the spell, direct reads test the storage again. */
    SLOW_READS = 4,
    SPELL_READS = 1024,
    SLOW_NANOSECONDS = 80000, /* and one for every 2 bytes; copying from the cache takes less */
};

struct Reader {
    struct io_uring ring;
    bool has_ring, always_ahead;
    int depth;
    int queued; /* steps in the ring */
    int spell_left;
    uint8_t slow_history; /* a bit a read */
    OpenFiles files;
    Fetcher *fetcher; /* from the first URL on */
    Timeout timeout;
};

/* Kernels before 5.6 make a ring but lack the operations, and the probe. A sandbox may refuse only
 * io_uring_enter, which liburing before 2.3 has no function for. */
static int open_ring(struct io_uring *ring) {
    int result = io_uring_queue_init(READER_MAX_READS, ring, 0);
    if (result < 0)
        return -result;
    struct io_uring_probe *probe = io_uring_get_probe_ring(ring);
    bool usable = probe && io_uring_opcode_supported(probe, IORING_OP_READ) &&
                  io_uring_opcode_supported(probe, IORING_OP_OPENAT) &&
                  syscall(SYS_io_uring_enter, ring->ring_fd, 0, 0, 0, NULL, 0) == 0;
    io_uring_free_probe(probe);
    if (!usable)
        io_uring_queue_exit(ring);
    return usable ? 0 : ENOSYS;
}

const char *uring_refusal(void) {
    struct io_uring ring;
    int code = open_ring(&ring);
    if (code == 0)
        io_uring_queue_exit(&ring);
    return code ? strerror(code) : NULL;
}

Reader *reader_create(IoMethod method, double timeout, int sharers) {
    struct rlimit limit = {.rlim_cur = 1024};
    getrlimit(RLIMIT_NOFILE, &limit);
    int descriptors = (int)MIN(limit.rlim_cur, 1 << 20) / 2 / MAX(sharers, 1);
    Reader *reader = NEW(Reader);
    open_files_init(&reader->files, descriptors / 2);
    reader->depth = CLAMP(descriptors / 4, 1, READER_MAX_DEPTH);
    reader->has_ring = method != IO_PREAD && open_ring(&reader->ring) == 0;
    reader->always_ahead = method == IO_URING;
    reader->timeout.seconds = timeout;
    return reader;
}

void reader_use_network(Reader *reader, struct Network *network) {
    reader->timeout.network = network;
}

void reader_hang_up(Reader *reader) {
    fetcher_destroy(reader->fetcher);
    reader->fetcher = NULL;
}

void reader_destroy(Reader *reader) {
    if (!reader)
        return;
    reader_hang_up(reader);
    if (reader->has_ring)
        io_uring_queue_exit(&reader->ring);
    open_files_close(&reader->files);
    free(reader);
}

static bool reads_ahead(const Reader *reader) {
    return reader->has_ring && (reader->always_ahead || reader->spell_left > 0);
}

int reader_depth(const Reader *reader) {
    if (reader->fetcher)
        return reader->depth;
    return reads_ahead(reader) ? MIN(reader->depth, DISK_DEPTH) : 1;
}

static bool is_in_ring(const Read *read) {
    return read->step == READ_OPENING || read->step == READ_TRANSFERRING;
}

/* A read has at most one entry, so the queue always has room. */
static void queue_next_step(Reader *reader, Read *read) {
    if (!is_in_ring(read))
        return;
    struct io_uring_sqe *entry = io_uring_get_sqe(&reader->ring);
    size_t done = read_so_far(read).size;
    if (read->step == READ_OPENING)
        io_uring_prep_openat(entry, AT_FDCWD, read->extent.path, O_RDONLY | O_CLOEXEC, 0);
    else
        io_uring_prep_read(entry, read->fd, read->buffer.data + read->buffer.size,
                           read->wanted - done, read->extent.offset + done);
    io_uring_sqe_set_data(entry, read);
    reader->queued++;
}

static void take_completions(Reader *reader) {
    struct io_uring_cqe *completion;
    while (io_uring_peek_cqe(&reader->ring, &completion) == 0) {
        Read *read = io_uring_cqe_get_data(completion);
        int result = completion->res;
        io_uring_cqe_seen(&reader->ring, completion);
        reader->queued--;
        /* A failed step is done again directly, so that errors never depend on the ring. */
        if (read->step == READ_OPENING && result < 0)
            read->step = READ_WAITING;
        else if (read->step == READ_OPENING)
            read_opened(read, result);
        else if (result < 0)
            read_transfer_now(read);
        else
            read_transferred(read, result);
        queue_next_step(reader, read);
    }
}

static void start_remote(Reader *reader, Read *read) {
    if (!reader->fetcher)
        reader->fetcher = fetcher_create(reader->timeout, READER_MAX_READS, &read->error);
    bool waits = reader->fetcher && read->extent.size && fetcher_start(reader->fetcher, read);
    read->step = waits ? READ_REMOTE : READ_DONE;
}

static void finish_remote(Reader *reader, Read *read) {
    if (reader->fetcher)
        fetcher_wait(reader->fetcher, read);
    else
        error_set(&read->error, ERROR_SYSTEM, "reading was cancelled");
    read->step = READ_DONE;
}

void reader_start(Reader *reader, Read *read, const Extent *extent) {
    read->extent = *extent;
    read->buffer.size = read->lead = 0;
    read->error.kind = ERROR_NONE;
    read->step = extent->path ? READ_WAITING : READ_DONE;
    if (extent->path && url_is_remote(extent->path))
        start_remote(reader, read);
    if (read->step != READ_WAITING || !reads_ahead(reader))
        return;
    reader->spell_left -= reader->spell_left > 0;
    int fd = extent->size == EXTENT_WHOLE_FILE ? -1 : read_open(read, &reader->files);
    if (fd >= 0)
        read_opened(read, fd);
    else if (extent->size == EXTENT_WHOLE_FILE)
        read->step = READ_OPENING;
    queue_next_step(reader, read);
}

/* Frees the descriptors that reading ahead takes, so that it never fails a run that pread passes.
 */
static void give_up_ring(Reader *reader) {
    for (take_completions(reader); reader->queued; take_completions(reader))
        io_uring_submit_and_wait(&reader->ring, 1);
    io_uring_queue_exit(&reader->ring);
    reader->has_ring = false;
}

static void read_directly(Reader *reader, Read *read) {
    uint64_t start = clock_now();
    int fd = read_open(read, &reader->files);
    if (fd == -EMFILE && reader->has_ring) {
        give_up_ring(reader);
        fd = read_open(read, &reader->files);
    }
    read_opened(read, fd);
    while (read->step != READ_DONE)
        read_transfer_now(read);
    bool slow = clock_now() - start > SLOW_NANOSECONDS + read->buffer.size / 2;
    reader->slow_history = (uint8_t)(reader->slow_history << 1 | slow);
    if (slow && __builtin_popcount(reader->slow_history) >= SLOW_READS)
        reader->spell_left = SPELL_READS;
}

static void wait_in_ring(Reader *reader, const Read *read) {
    /* Submits even when `read` is done, to keep the later ones moving while it is decoded. A call
     * that fails, for a signal or for want of kernel memory, is simply made again. */
    do {
        take_completions(reader);
        if (is_in_ring(read) || io_uring_sq_ready(&reader->ring))
            io_uring_submit_and_wait(&reader->ring, is_in_ring(read));
    } while (is_in_ring(read));
}

bool reader_finish(Reader *reader, Read *read, Bytes *bytes, Error *error) {
    if (!read->extent.path) {
        *bytes = (Bytes){read->extent.memory, read->extent.size};
        return true;
    }
    if (read->step == READ_REMOTE)
        finish_remote(reader, read);
    else if (read->step != READ_WAITING && reader->has_ring)
        wait_in_ring(reader, read);
    if (read->step == READ_WAITING)
        read_directly(reader, read);
    if (read->step == READ_DRAINING)
        read_transfer_now(read);
    *bytes = read_so_far(read);
    if (read->error.kind != ERROR_NONE)
        *error = read->error;
    return read->error.kind == ERROR_NONE;
}
