#include "base/random.h"

#include <math.h>

double random_normal(Random *random) {
    double radius = sqrt(-2 * log(1 - random_unit(random)));
    return radius * cos(2 * M_PI * random_unit(random));
}

/* Marsaglia and Tsang's method. It returns the logarithm, since small shapes underflow. */
static double log_gamma_draw(Random *random, double shape) {
    double boost = 0;
    if (shape < 1) {
        boost = log(1 - random_unit(random)) / shape;
        shape += 1;
    }
    double d = shape - 1.0 / 3;
    for (;;) {
        double x = random_normal(random);
        double v = pow(1 + x / sqrt(9 * d), 3);
        if (v > 0 && log(1 - random_unit(random)) < x * x / 2 + d * (1 - v + log(v)))
            return log(d * v) + boost;
    }
}

double random_beta(Random *random, double alpha) {
    double first = log_gamma_draw(random, alpha);
    return 1 / (1 + exp(log_gamma_draw(random, alpha) - first));
}

void random_shares(Random *random, double alpha, double *shares, int count) {
    double largest = -INFINITY, total = 0;
    for (int i = 0; i < count; i++) {
        shares[i] = log_gamma_draw(random, alpha);
        largest = fmax(largest, shares[i]);
    }
    for (int i = 0; i < count; i++) {
        shares[i] = exp(shares[i] - largest);
        total += shares[i];
    }
    for (int i = 0; i < count; i++)
        shares[i] /= total;
}
