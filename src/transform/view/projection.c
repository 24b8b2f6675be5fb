#include "transform/view/projection.h"

#include <math.h>

static double radians(double degrees) {
    return degrees * (M_PI / 180);
}

static Point project(const double m[8], Point point) {
    return (Point){m[0] * point.x + m[1] * point.y + m[2], m[3] * point.x + m[4] * point.y + m[5]};
}

Point projection_reverse(const double m[8], Point point) {
    double a = m[0] - m[6] * point.x, b = m[1] - m[7] * point.x, c = point.x - m[2];
    double d = m[3] - m[6] * point.y, e = m[4] - m[7] * point.y, f = point.y - m[5];
    return (Point){(c * e - b * f) / (a * e - b * d), (a * f - c * d) / (a * e - b * d)};
}

/* Sets the matrix's shift, so that the result's point `from` shows the source's point `to`. */
static void anchor(double m[8], Point from, Point to) {
    m[2] = m[5] = 0;
    Point shift = project(m, (Point){-from.x, -from.y});
    m[2] = shift.x + to.x;
    m[5] = shift.y + to.y;
}

Projection projection_of_affine(const Affine *affine) {
    double angle = radians(affine->angle), scale = affine->scale;
    double shear_x = radians(affine->shear.x), shear_y = radians(affine->shear.y);
    double cosine = cos(angle - shear_y), sine = sin(angle - shear_y);
    double a = cosine / cos(shear_y), b = -cosine * tan(shear_x) / cos(shear_y) - sin(angle);
    double c = sine / cos(shear_y), d = -sine * tan(shear_x) / cos(shear_y) + cos(angle);
    Projection projection = {.matrix = {d / scale, -b / scale, 0, -c / scale, a / scale, 0}};
    Point center = affine->center;
    anchor(projection.matrix,
           (Point){center.x + affine->translate.x, center.y + affine->translate.y}, center);
    return projection;
}

/* Python's round(value, 15), so that quarter turns are exact. Where the product is a tie, what its
 * own rounding lost decides. */
static double tidy(double value) {
    double product = value * 1e15, lost = fma(value, 1e15, -product);
    bool is_false_tie = product - floor(product) == 0.5 && lost != 0;
    return (is_false_tie ? product + copysign(0.5, lost) : rint(product)) / 1e15;
}

static void measure_turned(int width, int height, Projection *projection) {
    Point low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
    for (int corner = 0; corner < 4; corner++) {
        Point at = project(projection->matrix, (Point){corner % 2 * width, (corner >= 2) * height});
        low = (Point){fmin(low.x, at.x), fmin(low.y, at.y)};
        high = (Point){fmax(high.x, at.x), fmax(high.y, at.y)};
    }
    projection->width = (int)(ceil(high.x) - floor(low.x));
    projection->height = (int)(ceil(high.y) - floor(low.y));
}

Projection projection_of_rotation(int width, int height, double angle, const Point *center,
                                  bool expands) {
    angle -= 360 * floor(angle / 360);
    double cosine = tidy(cos(-radians(angle))), sine = tidy(sin(-radians(angle)));
    Projection projection = {.matrix = {cosine, sine, 0, -sine, cosine, 0}};
    Point pivot = center ? *center : (Point){width / 2.0, height / 2.0};
    anchor(projection.matrix, pivot, pivot);
    if (!expands)
        return projection;
    if (!center && (angle == 90 || angle == 270)) {
        projection.width = height;
        projection.height = width;
    } else {
        measure_turned(width, height, &projection);
    }
    Point growth = {(projection.width - width) / 2.0, (projection.height - height) / 2.0};
    Point shift = project(projection.matrix, (Point){-growth.x, -growth.y});
    projection.matrix[2] = shift.x;
    projection.matrix[5] = shift.y;
    return projection;
}

/* Gauss-Jordan elimination with partial pivoting. The last column ends as the solution. */
static bool solve(double rows[8][9]) {
    for (int column = 0; column < 8; column++) {
        int best = column;
        for (int row = column + 1; row < 8; row++)
            if (fabs(rows[row][column]) > fabs(rows[best][column]))
                best = row;
        double pivot = rows[best][column];
        if (fabs(pivot) < 1e-9)
            return false;
        for (int i = 0; i < 9; i++) {
            double moved = rows[best][i];
            rows[best][i] = rows[column][i];
            rows[column][i] = moved / pivot;
        }
        for (int row = 0; row < 8; row++) {
            double factor = row == column ? 0 : rows[row][column];
            for (int i = 0; i < 9; i++)
                rows[row][i] -= factor * rows[column][i];
        }
    }
    return true;
}

bool projection_of_corners(int width, int height, const Point corners[4], Projection *projection) {
    const Point sources[] = {{0, 0}, {width - 1, 0}, {width - 1, height - 1}, {0, height - 1}};
    double rows[8][9] = {{0}};
    for (int i = 0; i < 8; i++) {
        Point corner = corners[i / 2];
        double wanted = i % 2 ? sources[i / 2].y : sources[i / 2].x;
        double *row = rows[i], *linear = &row[i % 2 * 3];
        linear[0] = corner.x;
        linear[1] = corner.y;
        linear[2] = 1;
        row[6] = -wanted * corner.x;
        row[7] = -wanted * corner.y;
        row[8] = wanted;
    }
    if (!solve(rows))
        return false;
    *projection = (Projection){0};
    for (int i = 0; i < 8; i++)
        projection->matrix[i] = (float)rows[i][8];
    return true;
}
