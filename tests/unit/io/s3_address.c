#include <criterion/criterion.h>

#include "io/remote/s3_account.h"

Test(s3_address, is_canonical_and_stays_with_the_store) {
    static const struct {
        const char *endpoint, *url, *query, *address;
    } CASES[] = {
        {NULL, "s3://data/a b+/c", NULL, "https://data.s3.eu-west-1.amazonaws.com/a%20b%2B/c"},
        {NULL, "s3://a.b/c", NULL, "https://s3.eu-west-1.amazonaws.com/a.b/c"},
        {NULL, "s3://data/c/", "x=1", "https://data.s3.eu-west-1.amazonaws.com/?x=1"},
        {"http://store:9000/", "s3://data/c", NULL, "http://store:9000/data/c"},
        {"http://store", "s3://data", "x=1", "http://store/data?x=1"},
        {NULL, "s3://other.example#/c", NULL, NULL},
        {NULL, "s3:///c", NULL, NULL},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        S3Account account = {.region = "eu-west-1", .endpoint = CASES[i].endpoint};
        const char *address =
            s3_address(&account, CASES[i].url, CASES[i].query, &arena, &(Error){0});
        cr_expect_str_eq(address ? address : "", CASES[i].address ? CASES[i].address : "");
    }
    arena_free(&arena);
}
