/* Reads samples ahead of their use, through io_uring where the kernel allows it and pread where it
 * doesn't, and from servers. One for each worker thread, made after any fork. */
#pragma once

#include "io/read.h"
#include "io/timeout.h"

/* The most samples that reader_depth asks for. It allows for two reads each. */
enum { READER_MAX_DEPTH = 64, READER_MAX_READS = 2 * READER_MAX_DEPTH };

typedef enum { IO_AUTO = -1, IO_URING, IO_PREAD } IoMethod;

typedef struct Reader Reader;

/* `sharers` is the number of readers in this process, which share its limit on open files. */
Reader *reader_create(IoMethod method, double timeout, int sharers);
/* Before the first read. Borrows `network`. */
void reader_use_network(Reader *reader, struct Network *network);
/* Every read that was started in a ring must have been finished. */
void reader_destroy(Reader *reader);
/* Lets the reads that wait for a server fail at once. No read may be started after it. */
void reader_hang_up(Reader *reader);

/* How many samples are worth having started now. It is 1 while data comes from the page cache,
 * where reading ahead only pushes bytes out of the CPU's cache. */
int reader_depth(const Reader *reader);

/* Doesn't wait for data. `read` and the extent's path stay in place until it is finished. */
void reader_start(Reader *reader, Read *read, const Extent *extent);

/* The bytes last until `read` is started again, and ARENA_SLACK readable ones follow. The error
 * gives the cause alone. */
bool reader_finish(Reader *reader, Read *read, Bytes *bytes, Error *error);

/* NULL if this process may use io_uring, or else why not. */
const char *uring_refusal(void);
