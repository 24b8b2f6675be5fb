/* All that is known of a container before its samples are read: where its records lie, and what
 * labels and columns they have. It is a view of an index entry, which a Survey made. */
#pragma once

#include "source/container/framing.h"
#include "source/container/member_names.h"

/* Part of every stamp: raise it when an entry's layout or meaning changes. */
enum { CATALOG_VERSION = 6 };

/* What a tar's first members show, beyond its framing. */
typedef enum {
    TAR_USUAL,
    TAR_IS_ONE_CLASS,     /* its images are in no folder, and it stands for one */
    TAR_HOLDS_CLASS_TARS, /* its members are such tars */
    TAR_HAS_ONE_IMAGE,    /* a WebDataset with one a sample, so that keys may have dots */
} TarVariant;

typedef struct {
    Span span;
    int64_t label;  /* its class, or -1 */
    uint64_t extra; /* as in Record */
} CatalogRow;

/* Of objects that the framing reads itself, apart from the label. Zeroed without any. */
typedef struct {
    uint32_t details, point_count, flip_count; /* as in ObjectFacts */
    uint32_t has_boxes, are_optional;
    uint32_t are_by_name;           /* their classes are the sorted names */
    uint32_t are_packed, are_label; /* see source/container/packed_objects.h */
} ObjectScheme;

/* An entry is this, the rows, the flip order, and strings that each end in a NUL: the class names,
 * the columns, the root, the label, the notice, what is left out and the stored fields. The notes
 * fill the rest.
 */
typedef struct {
    uint64_t row_count, fingerprint, name_count, column_count;
    uint64_t names_id; /* where it isn't 0, the class names are in the index store instead */
    uint64_t framing, tar_variant, image_count;
    LabelScheme scheme;
    ObjectScheme objects;
} CatalogHeader;

struct Catalog {
    const SourceSettings *settings;
    const Framing *framing;
    CatalogHeader header;
    const CatalogRow *rows;
    const int32_t *flip_order;
    const char **class_names; /* NULL without any; sorted where the scheme is by name */
    const char **columns;
    Bytes root;                /* the folder of an archive that holds the classes */
    bool class_is_parent;      /* in a stream, whose root can't be known */
    const char *label;         /* --label, or what `stoker pack` noted in its place; or NULL */
    const char *notice;        /* for the user, or empty */
    const char *left_out;      /* as in SourceInfo, or empty */
    const char *stored_fields; /* likewise */
    Bytes notes;               /* the framing's own */
    Arena arena;
};

/* Hashes what an entry depends on beside its file: the framing that is tried, and the settings. */
uint64_t catalog_stamp(const Framing *framing, const SourceSettings *settings, uint64_t seed);

/* Borrows `entry` and `settings`. */
void catalog_load(Catalog *catalog, Bytes entry, const SourceSettings *settings);
void catalog_free(Catalog *catalog);

/* Refuses settings that name missing columns, and gives the catalog's notice. Errors and the
 * notice start with `name`. */
bool catalog_describe(const Catalog *catalog, const char *name, SourceInfo *info, Error *error);

/* Gives `info` the hash of the file's first bytes, if its records are equally long. */
void catalog_add_content(const Catalog *catalog, uint64_t hash, SourceInfo *info);

/* The Cursor.folder that the record was found with. */
Bytes catalog_folder_of(const Catalog *catalog, const Record *record);
bool catalog_parse(const Catalog *catalog, const Record *record, Arena *arena, StoredSample *sample,
                   Error *error);
/* "NAME: record NUMBER", and the record's own name if `window` shows one at `span`. */
const char *catalog_name_record(const Catalog *catalog, const char *name, const Record *record,
                                Window *window, Span span, Arena *arena);

static inline bool catalog_root_holds(const Catalog *catalog, Bytes path) {
    return bytes_start_with(path, catalog->root.data, catalog->root.size);
}

/* Of the file at that path in an archive of class folders. */
Bytes catalog_key_of(const Catalog *catalog, Bytes path);
/* Empty for a file that lies in the root. */
Bytes catalog_class_of(const Catalog *catalog, Bytes path);
