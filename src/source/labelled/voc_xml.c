#include "source/labelled/voc_xml.h"

#include <expat.h>
#include <float.h>
#include <math.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/text_file.h"
#include "source/list/sample_table.h"

typedef enum {
    OUTSIDE,
    ANNOTATION,
    SIZE,
    WIDTH,
    HEIGHT,
    OBJECT,
    BOX,
    NAME, /* this and those below hold an object's value */
    DIFFICULT,
    X_MIN,
    Y_MIN,
    X_MAX,
    Y_MAX,
    ELEMENT_COUNT,
} XmlElement;

static const struct {
    const char *name;
    XmlElement parent;
} ELEMENTS[ELEMENT_COUNT] = {
    [ANNOTATION] = {"annotation", OUTSIDE},
    [SIZE] = {"size", ANNOTATION},
    [WIDTH] = {"width", SIZE},
    [HEIGHT] = {"height", SIZE},
    [OBJECT] = {"object", ANNOTATION},
    [BOX] = {"bndbox", OBJECT},
    [NAME] = {"name", OBJECT},
    [DIFFICULT] = {"difficult", OBJECT},
    [X_MIN] = {"xmin", BOX},
    [Y_MIN] = {"ymin", BOX},
    [X_MAX] = {"xmax", BOX},
    [Y_MAX] = {"ymax", BOX},
};

typedef struct {
    XML_Parser parser;
    NameTable *names;
    Buffer *objects;
    Size *stated;
    XmlElement place;
    size_t skipped_depth; /* within an element that isn't read */
    Buffer text;
    VocObject object;
    bool has[ELEMENT_COUNT]; /* in the present object */
    unsigned long object_line;
    Error *error;
    bool failed;
} VocParse;

#define STOP(reading, line, format, ...)                                                           \
    (error_set((reading)->error, ERROR_DATA, "line %lu: " format, line, ##__VA_ARGS__),            \
     (reading)->failed = true, (void)XML_StopParser((reading)->parser, false))

static unsigned long line_of(const VocParse *reading) {
    return XML_GetCurrentLineNumber(reading->parser);
}

static void start_element(void *context, const char *name, const char **attributes) {
    (void)attributes;
    VocParse *reading = context;
    XmlElement found = ANNOTATION;
    while (found < ELEMENT_COUNT && (ELEMENTS[found].parent != reading->place ||
                                     strcasecmp(ELEMENTS[found].name, name) != 0))
        found++;
    if (found == ELEMENT_COUNT && reading->place == OUTSIDE) {
        STOP(reading, line_of(reading), "starts with <%.40s>, not with Pascal VOC's <annotation>",
             name);
    } else if (reading->skipped_depth || found == ELEMENT_COUNT) {
        if (++reading->skipped_depth > LIMIT_NESTING)
            STOP(reading, line_of(reading), "nests deeper than %d", LIMIT_NESTING);
    } else if (found > OBJECT && reading->has[found]) {
        STOP(reading, line_of(reading), "an object has a second <%s>", ELEMENTS[found].name);
    } else {
        if (found == OBJECT) {
            reading->object = (VocObject){0};
            memset(reading->has, 0, sizeof reading->has);
            reading->object_line = line_of(reading);
        }
        reading->has[reading->place = found] = true;
        reading->text.size = 0;
    }
}

static void take_text(void *context, const char *text, int size) {
    VocParse *reading = context;
    if ((reading->place >= NAME || ELEMENTS[reading->place].parent == SIZE) &&
        !reading->skipped_depth)
        buffer_append(&reading->text, text, size);
}

static Bytes trimmed(Bytes text) {
    for (size_t before = SIZE_MAX; text.size && text.size < before;) {
        before = text.size;
        text = text_trim(bytes_after(text, *text.data == '\n'));
        text.size -= text.size && text.data[text.size - 1] == '\n';
    }
    return text;
}

static bool is_word(Bytes text, const char *word) {
    return text.size == strlen(word) && text_ends_with(text, word);
}

static bool take_value(VocParse *reading, Bytes text) {
    VocObject *object = &reading->object;
    float *corners[] = {&object->box.x1, &object->box.y1, &object->box.x2, &object->box.y2};
    double number = 0;
    if (reading->place == NAME) {
        if (text.size)
            object->box.label = (int64_t)name_table_add(reading->names, text);
        return text.size;
    }
    if (reading->place == DIFFICULT) {
        object->is_difficult = is_word(text, "true") || (text_to_real(text, &number) && number);
        return object->is_difficult || !text.size || text_to_real(text, &number) ||
               is_word(text, "false") || is_word(text, "unspecified");
    }
    if (!text_to_real(text, &number) || fabs(number) > FLT_MAX)
        return false;
    *corners[reading->place - X_MIN] = (float)number;
    return true;
}

static void finish_object(VocParse *reading) {
    XmlElement lacking = BOX;
    while (lacking < ELEMENT_COUNT && (reading->has[lacking] || lacking == DIFFICULT))
        lacking++;
    if (lacking < ELEMENT_COUNT)
        STOP(reading, reading->object_line, "an object has no <%s>", ELEMENTS[lacking].name);
    else
        buffer_append(reading->objects, &reading->object, sizeof reading->object);
}

static void end_element(void *context, const char *name) {
    VocParse *reading = context;
    if (reading->failed)
        return;
    if (reading->skipped_depth) {
        reading->skipped_depth--;
        return;
    }
    Bytes text = trimmed(buffer_bytes(&reading->text));
    if (reading->place == OBJECT)
        finish_object(reading);
    else if (ELEMENTS[reading->place].parent == SIZE)
        *(reading->place == WIDTH ? &reading->stated->width : &reading->stated->height) =
            table_parse_side(text);
    else if (reading->place >= NAME && !take_value(reading, text))
        STOP(reading, line_of(reading), "<%s> holds '%.*s', which is no %s", name,
             BYTES_ARG(text.size ? text_prefix(text, 40) : bytes_of_text("")),
             reading->place == NAME ? "name" : "number");
    reading->place = ELEMENTS[reading->place].parent;
}

/* Entities are the one way in which a small file can ask for much, or for another file. */
static void refuse_entity(void *context, const char *name, int is_parameter, const char *value,
                          int size, const char *base, const char *system, const char *public,
                          const char *notation) {
    (void)is_parameter, (void)value, (void)size, (void)base, (void)system, (void)public,
        (void)notation;
    VocParse *reading = context;
    STOP(reading, line_of(reading), "declares the entity '%.40s', which is not expanded", name);
}

/* NULL unless it declares one that isn't Unicode's, such as GBK, which expat doesn't know. */
static const char *code_page_of(Bytes file, Arena *arena) {
    enum { LONGEST_DECLARATION = 100 };
    char *head = arena_text(arena, (Bytes){file.data, MIN(file.size, LONGEST_DECLARATION)});
    head[strcspn(head, ">")] = '\0';
    char *name = strncmp(head, "<?xml", strlen("<?xml")) == 0 ? strstr(head, "encoding") : NULL;
    name = name ? strpbrk(name, "\"'") : NULL;
    if (name)
        name[1 + strcspn(name + 1, "\"'")] = '\0';
    return name && name[1] && strncasecmp(name + 1, "UTF", 3) != 0 && text_encoding_exists(name + 1)
               ? name + 1
               : NULL;
}

static bool parse_text(VocParse *reading, Bytes text) {
    XML_Parser parser = reading->parser = must_have(XML_ParserCreate("UTF-8"));
    XML_SetUserData(parser, reading);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, take_text);
    XML_SetEntityDeclHandler(parser, refuse_entity);
    bool ok = XML_Parse(parser, (const char *)text.data, (int)text.size, true) == XML_STATUS_OK;
    if (!ok && !reading->failed)
        error_set(reading->error, ERROR_DATA, "line %lu: is not well-formed XML: %s",
                  line_of(reading), XML_ErrorString(XML_GetErrorCode(parser)));
    XML_ParserFree(parser);
    return ok;
}

bool voc_xml_parse(Bytes file, NameTable *names, Buffer *objects, Size *stated, Error *error) {
    VocParse reading = {.names = names, .objects = objects, .stated = stated, .error = error};
    Arena arena = {0};
    Bytes text;
    const char *declared = code_page_of(file, &arena);
    bool ok = (declared ? text_file_convert_from(file, declared, &arena, &text, error)
                        : text_file_convert(file, TEXT_DEFAULT_CODE_PAGE, &arena, &text, error)) &&
              parse_text(&reading, text);
    buffer_free(&reading.text);
    arena_free(&arena);
    return ok;
}
