#include "source/gzip.h"

#include <limits.h>
#include <zlib.h>

enum { STEP = 1 << 20, GZIP_ONLY = 16 };

bool gzip_inflate(Bytes gzipped, uint64_t limit, Buffer *out) {
    z_stream stream = {.next_in = (Bytef *)gzipped.data, .avail_in = MIN(gzipped.size, UINT_MAX)};
    int status = inflateInit2(&stream, GZIP_ONLY + MAX_WBITS);
    while (status == Z_OK && out->size < limit) {
        stream.avail_out = MIN(STEP, limit - out->size);
        stream.next_out = buffer_extend(out, stream.avail_out);
        status = inflate(&stream, Z_NO_FLUSH);
        out->size -= stream.avail_out;
        if (status == Z_STREAM_END && gzip_starts((Bytes){stream.next_in, stream.avail_in}))
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}
