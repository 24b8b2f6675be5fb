#include <criterion/criterion.h>

#include "io/remote/s3_address.h"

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

Test(s3_address, follows_the_addressing_style) {
    static const struct {
        S3AddressingStyle style;
        const char *endpoint, *url, *address;
    } CASES[] = {
        {S3_STYLE_PATH, NULL, "s3://data/c", "https://s3.eu-west-1.amazonaws.com/data/c"},
        {S3_STYLE_VIRTUAL, "https://store:9/v1/", "s3://data/c", "https://data.store:9/v1/c"},
        {S3_STYLE_VIRTUAL, "https://store", "s3://a.b/c", "https://store/a.b/c"},
        {S3_STYLE_VIRTUAL, "http://store", "s3://a.b/c", "http://a.b.store/c"},
        {S3_STYLE_VIRTUAL, "http://store", "s3://Data/c", "http://store/Data/c"},
        {S3_STYLE_VIRTUAL, "http://127.0.0.1:9", "s3://data/c", "http://127.0.0.1:9/data/c"},
        {S3_STYLE_VIRTUAL, "http://[::1]", "s3://data/c", "http://[::1]/data/c"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        S3Account account = {
            .region = "eu-west-1", .endpoint = CASES[i].endpoint, .style = CASES[i].style};
        cr_expect_str_eq(s3_address(&account, CASES[i].url, NULL, &arena, &(Error){0}),
                         CASES[i].address);
    }
    arena_free(&arena);
}

Test(s3_address, each_bucket_has_its_region) {
    S3Account account = {.region = "eu-west-1", .uses_fips = true, .uses_dualstack = true};
    s3_account_move(&account, "s3://far/a", bytes_of_text("us-west-2"));
    s3_account_move(&account, "s3://near/a", bytes_of_text("not/a.region"));
    cr_expect_str_eq(s3_region(&account, "s3://near/b"), "eu-west-1");
    cr_expect_str_eq(s3_address(&account, "s3://far/b", NULL, &account.arena, &(Error){0}),
                     "https://far.s3-fips.dualstack.us-west-2.amazonaws.com/b");
    s3_account_free(&account);
}
