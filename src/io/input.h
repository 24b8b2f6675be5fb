/* A file or pipe, read in order, and decompressed if it is compressed. Errors give the cause alone.
 */
#pragma once

#include "io/pipe.h"

typedef struct Input Input;

enum { INPUT_HEAD_SIZE = 512 };

/* Gets at least INPUT_HEAD_SIZE first bytes, or all that there are. */
typedef bool HeadTest(Bytes head);

/* `name` is as for pipe_open, and is a file's where `is_file`. Nothing is read yet. `is_plain` may
 * be NULL; it knows data that may spell a compression's magic by chance, as a tar's first name may.
 */
Input *input_open(const char *name, bool is_file, HeadTest *is_plain, Timeout timeout,
                  Error *error);
void input_close(Input *input);
/* Known once something has been read. */
bool input_is_compressed(const Input *input);
/* As in FileFacts. */
uint64_t input_version(const Input *input);
void input_set_timeout(Input *input, Timeout timeout);

/* At least one byte of a `capacity` below 4 GiB. `*got` is 0 only at a clean end. */
bool input_read(Input *input, void *out, size_t capacity, size_t *got, Error *error);
