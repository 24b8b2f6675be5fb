#include "cli/preview/sheet.h"

#include <inttypes.h>
#include <math.h>

#include "kernel/opencv.h"
#include "kernel/resize.h"

/* In pixels of the sheet. A sample is scaled only where its longest side is out of the range. */
enum { SMALLEST_SIDE = 96, LARGEST_SIDE = 400, GAP = 8, VIEW_GAP = 2, BOX_LINE = 2, DOT = 5 };
enum { TEXT_HEIGHT = 10, TEXT_MARGIN = 4, LINE_HEIGHT = TEXT_HEIGHT + 2 * TEXT_MARGIN };
enum { MASK_BACKGROUND = 0, MASK_IGNORED = 255 };

typedef struct {
    uint8_t rgb[3];
} Paint;

static const Paint PAPER = {{32, 32, 36}};
static const TextStyle CAPTION_STYLE = {TEXT_HEIGHT, {235, 235, 235}};
static const TextStyle TAG_STYLE = {TEXT_HEIGHT, {0, 0, 0}};

const char *preview_class_name(const SourceInfo *source, int64_t label, Arena *arena) {
    bool is_named = source->class_names && label >= 0 && (uint64_t)label < source->class_count &&
                    *source->class_names[label];
    return is_named ? source->class_names[label] : arena_format(arena, "%" PRId64, label);
}

/* Light colours, whose hues step by the golden angle so that near classes differ most. */
static Paint class_paint(int64_t label) {
    static const double GOLDEN_ANGLE = 2.39996323;
    Paint paint;
    for (int c = 0; c < 3; c++) {
        double wave = cos(GOLDEN_ANGLE * (double)label - c * 2 * M_PI / 3);
        paint.rgb[c] = (uint8_t)CLAMP(170 + 160 * wave, 60, 255);
    }
    return paint;
}

/* Clipped to the image. */
static void fill(const Image *image, Rect area, Paint paint) {
    for (int y = MAX(area.top, 0); y < MIN(area.top + area.height, image->height); y++)
        for (int x = MAX(area.left, 0); x < MIN(area.left + area.width, image->width); x++)
            memcpy(image_row(image, y) + 3 * x, paint.rgb, 3);
}

static void tint_by_class(const Image *view, const Image *mask) {
    Paint paints[256] = {[MASK_IGNORED] = {{255, 255, 255}}};
    for (int label = 0; label < MASK_IGNORED; label++)
        paints[label] = class_paint(label);
    for (int y = 0; y < view->height; y++) {
        uint8_t *pixel = image_row(view, y);
        for (int x = 0; x < view->width; x++, pixel += 3) {
            int label = image_row(mask, y)[x];
            for (int c = 0; c < 3 && label != MASK_BACKGROUND; c++)
                pixel[c] = (uint8_t)((2 * pixel[c] + 3 * paints[label].rgb[c]) / 5);
        }
    }
}

/* One line from the top left corner of `area`. */
static bool draw_line(const Image *area, const char *text, const TextStyle *style, Error *error) {
    return opencv_draw_text(area, text, 1, TEXT_MARGIN + TEXT_HEIGHT - 1, style, error);
}

static int place_corner(float at, double scale, int side) {
    return (int)lround(fmin(fmax(at * scale, 0), side));
}

static bool draw_box(const Image *tile, Box box, double scale, const char *name, Error *error) {
    int left = place_corner(box.x1, scale, tile->width - 1);
    int top = place_corner(box.y1, scale, tile->height - 1);
    int width = place_corner(box.x2, scale, tile->width) - left;
    int height = place_corner(box.y2, scale, tile->height) - top;
    Paint paint = class_paint(box.label);
    fill(tile, (Rect){left, top, width, BOX_LINE}, paint);
    fill(tile, (Rect){left, top + height - BOX_LINE, width, BOX_LINE}, paint);
    fill(tile, (Rect){left, top, BOX_LINE, height}, paint);
    fill(tile, (Rect){left + width - BOX_LINE, top, BOX_LINE, height}, paint);

    /* The name stands on the box, or inside it where there is no room above. */
    Rect tag = {left, top >= LINE_HEIGHT ? top - LINE_HEIGHT : top,
                MIN(opencv_text_width(name, &TAG_STYLE) + 2, tile->width), LINE_HEIGHT};
    tag.left = MIN(tag.left, tile->width - tag.width);
    tag.height = MIN(tag.height, tile->height - tag.top);
    fill(tile, tag, paint);
    Image area = image_region(tile, tag);
    return draw_line(&area, name, &TAG_STYLE, error);
}

/* Each of an object's points has a colour of its own, so that left and right can be told. */
static void draw_point(const Image *tile, KeyPoint point, double scale, size_t number) {
    int x = place_corner(point.x, scale, tile->width),
        y = place_corner(point.y, scale, tile->height);
    fill(tile, (Rect){x - DOT / 2 - 1, y - DOT / 2 - 1, DOT + 2, DOT + 2}, PAPER);
    fill(tile, (Rect){x - DOT / 2, y - DOT / 2, DOT, DOT}, class_paint((int64_t)number));
}

static bool draw_objects(const Picture *picture, const SourceInfo *source, const Image *tile,
                         double scale, Arena *scratch, Error *error) {
    for (size_t i = 0; i < picture->box_count; i++) {
        Box box = picture->boxes[i];
        if (!draw_box(tile, box, scale, preview_class_name(source, box.label, scratch), error))
            return false;
    }
    for (size_t i = 0; i < picture->box_count * picture->point_count; i++) {
        if (picture->points[i].visibility > 0)
            draw_point(tile, picture->points[i], scale, i % picture->point_count);
    }
    return true;
}

static double choose_scale(const PreviewSample *sample) {
    int longest = 1;
    for (int i = 0; i < sample->picture_count; i++)
        longest =
            MAX(longest, MAX(sample->pictures[i].pixels.width, sample->pictures[i].pixels.height));
    int magnification = DIVIDE_UP(SMALLEST_SIDE, longest);
    return longest > LARGEST_SIDE ? (double)LARGEST_SIDE / longest : magnification;
}

/* Where a picture goes in its sample's cell: to the right of `before`. */
static Rect place_picture(const Image *view, double scale, Rect before) {
    return (Rect){before.width ? before.left + before.width + VIEW_GAP : 0, 0,
                  MAX((int)lround(view->width * scale), 1),
                  MAX((int)lround(view->height * scale), 1)};
}

static void paste_scaled(const Image *view, const Image *tile, Arena *arena) {
    Resize resize = {view->width,
                     view->height,
                     tile->width,
                     tile->height,
                     (Rect){0, 0, tile->width, tile->height},
                     .filter = tile->width < view->width ? FILTER_BILINEAR : FILTER_NEAREST};
    Image source = image_region(view, resize_source_region(&resize));
    Image scaled = image_alloc(arena, tile->width, tile->height, 3);
    Store store = store_into(&scaled);
    resize_store(SIMD_NONE, &resize, &source, &store, arena);
    for (int y = 0; y < tile->height; y++)
        memcpy(image_row(tile, y), image_row(&scaled, y), scaled.stride);
}

static bool draw_sample(const PreviewSample *sample, const SourceInfo *source, const Image *cell,
                        Arena *scratch, Error *error) {
    double scale = choose_scale(sample);
    Rect place = {0};
    int bottom = 0;
    for (int i = 0; i < sample->picture_count; i++) {
        if (sample->pictures[i].tint.pixels)
            tint_by_class(&sample->pictures[i].pixels, &sample->pictures[i].tint);
        if (sample->pictures[i].instances.pixels)
            tint_by_class(&sample->pictures[i].pixels, &sample->pictures[i].instances);
        place = place_picture(&sample->pictures[i].pixels, scale, place);
        bottom = MAX(bottom, place.height);
        Image tile = image_region(cell, place);
        paste_scaled(&sample->pictures[i].pixels, &tile, scratch);
        if (!draw_objects(&sample->pictures[i], source, &tile, scale, scratch, error))
            return false;
    }
    Image line = image_region(cell, (Rect){0, bottom, cell->width, LINE_HEIGHT});
    return draw_line(&line, sample->caption, &CAPTION_STYLE, error);
}

/* Room for any one of the samples, and its caption. */
static Rect measure_cell(const PreviewSample *samples, size_t count) {
    Rect cell = {.width = SMALLEST_SIDE};
    for (const PreviewSample *sample = samples; sample < samples + count; sample++) {
        Rect place = {0};
        for (int i = 0; i < sample->picture_count; i++) {
            place = place_picture(&sample->pictures[i].pixels, choose_scale(sample), place);
            cell.width = MAX(cell.width, place.left + place.width);
            cell.height = MAX(cell.height, place.height + LINE_HEIGHT);
        }
    }
    return cell;
}

static int count_cells(int samples, int columns) {
    return DIVIDE_UP(samples, columns) * columns;
}

/* Of the grids that are nearly square, the one with the fewest empty cells. */
static int choose_columns(int count, int across, int down) {
    int square = (int)lround(sqrt((double)count * down / across));
    square = MAX(MIN(square, count), 1);
    int reach = DIVIDE_UP(square, 4);
    int best = square;
    for (int columns = square + reach; columns >= MAX(square - reach, 2); columns--) {
        if (count_cells(count, columns) < count_cells(count, best))
            best = columns;
    }
    return best;
}

bool preview_draw_sheet(const PreviewSample *samples, size_t count, const SourceInfo *source,
                        Arena *arena, Image *sheet, Error *error) {
    Rect cell = measure_cell(samples, count);
    int across = cell.width + GAP;
    int down = cell.height + GAP;
    int columns = choose_columns((int)count, across, down);
    int rows = DIVIDE_UP((int)count, columns);
    *sheet = image_alloc(arena, columns * across + GAP, rows * down + GAP, 3);
    fill(sheet, (Rect){0, 0, sheet->width, sheet->height}, PAPER);

    Arena scratch = {0};
    bool ok = true;
    for (int i = 0; ok && i < (int)count; i++) {
        cell.left = GAP + i % columns * across;
        cell.top = GAP + i / columns * down;
        Image area = image_region(sheet, cell);
        arena_reset(&scratch);
        ok = draw_sample(&samples[i], source, &area, &scratch, error);
    }
    arena_free(&scratch);
    return ok;
}
