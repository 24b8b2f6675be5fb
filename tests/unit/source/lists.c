#include <criterion/criterion.h>
#include <criterion/redirect.h>

#include "io/text_file.h"
#include "listing.h"

TestSuite(lists, .init = cr_redirect_stderr);

typedef struct {
    const char *text, *options, *expected;
} Case;

/* Each case gets a file of its own, whose name tells nothing of its form. */
static void check(const Case *cases, size_t count, bool is_refused) {
    Arena arena = {0};
    for (const Case *test = cases; test < cases + count; test++) {
        const char *name = arena_format(&arena, "case%td", test - cases);
        scratch_write_text(name, test->text);
        const char *listing = listing_of(
            arena_format(&arena, "%s%s%s", name, *test->options ? " " : "", test->options));
        cr_expect(is_refused ? strstr(listing, test->expected) && strstr(listing, name)
                             : strcmp(listing, test->expected) == 0,
                  "%s\ngave %s\nnot %s", test->text, listing, test->expected);
    }
    arena_free(&arena);
}

Test(lists, every_way_of_saving_reads_alike) {
    static const char *const FORMS[] = {
        "path,label\nd/a b.jpg,3\nd/c.png,1\n",
        "d/a b.jpg 3\nd/c.png 1",
        "d/a b.jpg\t3\nd/c.png   1\n",
        "\"d/a b.jpg\" 3\n\"d/c.png\" 1\n",
        "3 d/a b.jpg\n1 d/c.png\n",
        "0 \t 3.000000 \t d/a b.jpg\n1 \t 1.000000 \t d/c.png\n",
        "7 3 d/a b.jpg\n8 1 d/c.png\n",
        "\xef\xbb\xbf\"File Name\";\"LABEL\"\r\n\"d\\a b.jpg\";\"3\"\r\n\"d\\c.png\";\"1\"\r\n",
        "sep=;\nimage;class\nd/a b.jpg;3,0\nd/c.png;1,0\n",
        "Images,,\nExported today,,\n,,\nlabel, path,\n\n 3 , d/a b.jpg ,\n,,\n1,d/c.png,\n\n",
        "Training images\n\nd/a b.jpg 3\nd/c.png 1\n",
        "Image list\nd/a b.jpg 3\nd/c.png 1\n",
        "# path label\nd/a b.jpg 3\n# d/old.jpg 2\nd/c.png 1\n",
        "path label\rd/a b.jpg 3\rd/c.png 1\r",
        ",0,1\n0,d/a b.jpg,3\n1,d/c.png,1\n",
        "```\n{\"file\": \"d/a b.jpg\", \"y\": 3}\n{\"file\": \"d/c.png\", \"y\": 1}\n```",
        "path|label\nd/a b.jpg|3\npath|label\nd/c.png|1\n\x1a",
        "'d/a b.jpg','3'\n'd/c.png','1'\n",
        "note\tfile\tlabel\n\"so\" she said\td/a b.jpg\t3\n\"open\td/c.png\t1\n",
        "file\tnote\tlabel\nd/a b.jpg\t\"so\" she said\t3\nd/c.png\t'tis so\t1\n",
        "file\tnote\tlabel\nd/a b.jpg\t\"a nail\t3\nd/c.png\tof 5\"\t1\n",
        "file\tnote\tlabel\nd/a b.jpg\t\"two\nlines\"\t3\nd/c.png\t\"one\"\t1\n",
        "{\"file\": \"d/a b.jpg\", \"y\": 3}\n\n{\"y\": \"1\", \"file\": \"d\\/c.png\"}",
        "[\n {\"img\": \"d\\\\a b.jpg\",\n\"Y\": 3.0},\n {\"img\": \"d/c.png\", \"Y\": 1}\n]",
    };
    Case cases[COUNT_OF(FORMS)];
    for (size_t i = 0; i < COUNT_OF(FORMS); i++)
        cases[i] = (Case){FORMS[i], "", "d/a b.jpg=3 d/c.png=1"};
    check(cases, COUNT_OF(cases), false);
}

Test(lists, labels_are_classes_numbers_or_several) {
    static const Case CASES[] = {
        {"a.jpg\nb, c.jpg\nd.jpg\n", "", "a.jpg b, c.jpg d.jpg"},
        {"a.jpg sea lion\nb.jpg cat\n", "", "a.jpg=1 b.jpg=0 {cat,sea lion}"},
        {"a.jpg,7\nb.jpg,B\nc.jpg,10\n", "", "a.jpg=1 b.jpg=2 c.jpg=0 {10,7,B}"},
        {"a.jpg,caf\xe9\n", "", "a.jpg=0 {caf\u00e9}"},
        {"a.jpg,1.2E+03\nb.jpg,1e1\n", "", "a.jpg=1200 b.jpg=10"},
        {"a.jpg,-1\nb.jpg,9007199254740993\n", "", "a.jpg=-1 b.jpg=9007199254740993"},
        {"a.jpg;1\nb.jpg;1,250\nc.jpg;\u22122\n", "", "a.jpg=1.00 b.jpg=1.25 c.jpg=-2.00"},
        {"a.jpg,\"1,250\"\nb.jpg,\"0,5\"\n", "", "a.jpg=1.25 b.jpg=0.50"},
        {"a.jpg 0 1\nb.jpg 1 0.5\n", "", "a.jpg=0.00,1.00 b.jpg=1.00,0.50"},
        {"0\t2\t5\ta.jpg\n1\t3\t4\tb.jpg\n", "", "a.jpg=2.00,5.00 b.jpg=3.00,4.00"},
        {"file,u,v\na.jpg,1,TRUE\nb.jpg,2,false\n", "--label v,u",
         "a.jpg=1.00,1.00 b.jpg=0.00,2.00"},
        {"file,ok\na.jpg,True\nb.jpg,False\n", "--label ok", "a.jpg=1 b.jpg=0 {False,True}"},
        {"{\"file\": \"a.jpg\", \"labels\": [0,1.5]}", "", "a.jpg=0.00,1.50"},
        {"2\nBald Young Smiling\n1.jpg -1  1 1\n", "--label Young", "1.jpg=1"},
        {"a.jpg masks/a.png\n", "", "a.jpg"},
        {"a.heic,1\nb.jpg,2\n", "", "a.heic=1 b.jpg=2"},
        {"path,label\na.jpg,\n", "--label none", "a.jpg"},
    };
    check(CASES, COUNT_OF(CASES), false);
}

Test(lists, paths_and_fields_come_from_columns) {
    static const Case CASES[] = {
        {"id,breed\n007,pug\n", "--path x/{ID}.jpg", "x/007.jpg=0 {pug}"},
        {"Dogs\nkind,nr\npug,1\n", "--path {kind}/{nr}.jpg", "pug/1.jpg"},
        {"2007_32\n2007_33\n", "--path {1}.jpg", "2007_32.jpg 2007_33.jpg"},
        {"x1,cat\nx2,target\n", "--path {1}.jpg", "x1.jpg=0 x2.jpg=1 {cat,target}"},
        {"text,id\n#sun,1\n# a note\n# 1 fan,2\n", "--path {id}.jpg --emit text",
         "1.jpg|#sun 2.jpg|# 1 fan"},
        {"#1.jpg,2\n# 2.jpg,3\n", "", "#1.jpg=2"},
        {"title,image,caption\nt,a.jpg,c\n", "--emit txt", "a.jpg|c"},
        {"mask,photo\nm.png,p.jpg\n", "--path photo", "p.jpg"},
        {"mask,image\nm.png,p.jpg\n", "", "p.jpg"},
        {"text,image\n\"a; \"\"b\"\",\r\nc\",a.jpg\n,b.jpg\n", "--emit caption=text",
         "a.jpg|a; \"b\",\nc b.jpg|"},
        {"{\"image\": \"a.jpg\"}\n{\"image\": \"b.jpg\", \"t\": \"\\ud83d\\ude00\\n\", \"o\": "
         "{\"k\": [1]}}",
         "--emit t,o", "a.jpg|| b.jpg|\U0001f600\n|{\"k\": [1]}"},
    };
    check(CASES, COUNT_OF(CASES), false);
}

Test(lists, detection_rows_have_boxes) {
    static const Case CASES[] = {
        {"0\t4\t5\t64\t48\t1\t0.25\t0\t0.5\t1.25\t2\t0.5\t0.5\t0.5\t1\ta.jpg\n1\t2\t5\tb.jpg\n"
         "2\t2\t6\t3\t10\t20\t30\t40\t0\tc.jpg\n",
         "", "a.jpg[1:0.25,0,0.5,1.25f] b.jpg c.jpg[3:10,20,30,40]"},
    };
    check(CASES, COUNT_OF(CASES), false);
}

Test(lists, what_is_ambiguous_gets_its_line_and_cause) {
    static const Case CASES[] = {
        {"path,label\na.jpg,0,5\n", "", "line 2: has 3 cells where the header has 2"},
        {"path,label\na.jpg,1\n\nb.jpg,\n", "", "line 4: has no label in column label"},
        {"path,label\na.jpg,1\n,2\n", "", "line 3: has no path"},
        {"a.jpg,1\nb.jpg,N/A\n", "", "line 2: the label 'N/A' is not a plain number"},
        {"a.jpg,NaN\nb.jpg,1\n", "", "line 1: the label 'NaN' stands among numbers"},
        {"a.jpg,1\nb.jpg,2\nc.jpg,l0\nd.jpg,3\n", "",
         "line 3: the label 'l0' stands among numbers"},
        {"a.jpg,1\nb.jpg,2\nc.jpg,3?\n", "", "line 3: the label '3?' stands among numbers"},
        {"{\"image\": {\"bytes\": 1}}", "", "line 1: no cell is an image's path"},
        {"a.jpg,\nb.jpg,2\n", "", "line 1: has no label in column 2"},
        {"a.jpg;7\nb.jpg;1.000\n", "", "line 2: a number's point may mark decimals or thousands"},
        {"a.jpg,0.5\nb.jpg,high\n", "", "line 2: the label 'high'"},
        {"a.jpg,50%\n", "", "line 1: the label '50%'"},
        {"a.jpg\t2\nb.jpg\t1,234\n", "", "line 2: a number's comma may mark decimals or thousands"},
        {"a.jpg;0.5\nb.jpg;0,5\n", "", "line 2: a number has a decimal comma, but one on line 1"},
        {"a.jpg,1 2\nb.jpg,3\n", "", "line 2: has 1 labels where the first row has 2"},
        {"a.jpg,cat,train\n", "", "line 1: without a header it is unclear which cell"},
        {"path,label\na.jpg,1\nTotal,1\n", "", "line 3: 'Total' is not an image's path"},
        {"path,text\na.jpg,\"open\nb.jpg,x\n", "", "line 2: a quote is never closed"},
        {"id,breed\n007,pug\n", "", "its columns, as in --path '{id}.jpg'"},
        {"path,label,label\na.jpg,1,2\n", "", "2 columns are named 'label'"},
        {"path,label\n", "", "has no rows"},
        {"a.jpg\t{\"x\": 1}\n", "", "line 1: '{\"x\": 1}' is a JSON object"},
        {"a.jpg\tcat\nb.jpg\t[{'x': 1}]\n", "", "line 2: '[{'x': 1}]' is a JSON object"},
        {"{\"file\": \"a.jpg\", \"label\": {}}", "--label-type tags", "is a JSON object"},
        {"{\"file\": \"data\\train\\1.jpg\"}", "", "JSON reads a backslash before"},
        {"path,label\na.jpg,1\n", "--label lable", "did you mean 'label'?"},
        {"path,label\na.jpg,1\n", "--emit txt", "its columns are 'path', 'label'"},
        {"{\"file\": \"a.jpg\"}\n{\"file\": b.jpg}\n", "", "line 2: not valid JSON, at 'b.jpg}'"},
        {"{\"file\": " TOO_DEEP, "", "line 1: the JSON is nested more than 64 deep"},
        {"{\"file\": \"a.jpg\"}\n{\"file\": \"b.jpg\"", "", "line 2: the JSON is cut short"},
        {"0\t2\t5\t1\t0\t0\t1\t1\ta.jpg\n1\t2\t5\tb.jpg\n2\t2\t5\t1\t0\tc.jpg\n", "",
         "line 3: its 4 labels are not a header and whole objects"},
    };
    check(CASES, COUNT_OF(CASES), true);
}

Test(lists, options_overrule_what_is_inferred) {
    static const Case CASES[] = {
        {"a.jpg,\xea\xee\xf2\n", "--encoding cp1251", "a.jpg=0 {\u043a\u043e\u0442}"},
        {"a.jpg:1\nb.jpg:2\n", "--delimiter :", "a.jpg=1 b.jpg=2"},
        {"x,1\ty,2\n", "--delimiter , --path {1}.jpg --label 3", "x.jpg=2"},
        {"a.jpg, b.jpg\t1\n", "--delimiter tab", "a.jpg, b.jpg=1"},
        {"a.jpg, b.jpg\t1\n", "--delimiter \\t", "a.jpg, b.jpg=1"},
        {"3 a.jpg\n", "--delimiter space", "a.jpg=3"},
        {"3 a.jpg\n", "--delimiter none", "3 a.jpg"},
        {"code,kind\nx,cat\n", "--header --path {1}.jpg --label 2", "x.jpg=0 {cat}"},
        {"Title\n2020,2021\nx,5\n", "--header --path {1}.jpg --label 2021", "x.jpg=5"},
        {"id,label\nx,cat\n", "--no-header --path {1}.jpg", "id.jpg=1 x.jpg=0 {cat,label}"},
        {"id,label\nx,cat\n", "--header=auto --path {1}.jpg", "x.jpg=0 {cat}"},
    };
    check(CASES, COUNT_OF(CASES), false);
    expect_refusal("case0 --encoding klingon", "usage", "--encoding: 'klingon' is unknown");
    expect_refusal("case0 --encoding utf-8", "error", "case0: line 1: is not valid utf-8");
    expect_refusal("case0 --delimiter ab", "usage", "--delimiter: 'ab' can't separate cells");
}

Test(lists, a_field_shows_a_header_only_where_nothing_else_has_its_name) {
    scratch_write_text("spaced", "foto art\na.jpg x\n");
    expect_listing("spaced --emit art --header", "a.jpg|x");
    expect_listing("spaced --emit art", "a.jpg|x");
    expect_refusal("spaced --emit art --no-header --label none", "usage", "no column 'art'");
    cr_expect_stderr_eq_str("stoker: spaced: only a field's name shows that it has a header; give "
                            "--header, so that it is read alike without the field\n");
}

Test(lists, a_name_keeps_its_spaces) {
    static const Case CASES[] = {
        {"1 Acme 100\n2 Acme 200\n3 Comet\n", "--path {1}.jpg --label 2",
         "1.jpg=0 2.jpg=1 3.jpg=2 {Acme 100,Acme 200,Comet}"},
        {"p Comet\nq 328 Jet\n", "--path {1}.jpg --classes names",
         "p.jpg=0 q.jpg=1 {Comet,328 Jet}"},
        {"a.jpg 3 sea lion\nb.jpg 4 cat\n", "--label 2 --emit 3", "a.jpg=3|sea lion b.jpg=4|cat"},
        {"p 1 2\nq 3\n", "--path {1}.jpg --label 2", "p.jpg=1 q.jpg=3"},
    };
    scratch_write_text("names", "Comet\n328 Jet\n");
    check(CASES, COUNT_OF(CASES), false);
    scratch_write_text("even", "p Acme 100\nq Acme 200\n");
    expect_listing("even --path {1}.jpg --label 2", "p.jpg=0 q.jpg=0 {Acme}");
    cr_expect_stderr_eq_str(
        "stoker: even: line 1: column 2 is 'Acme', without what follows the space; if that belongs "
        "to it, put quotes around both, or separate the cells by tabs\n");
}

Test(lists, ids_and_coordinates_are_no_labels) {
    static const Case CASES[] = {
        {"1 a.jpg\n2 b.jpg\n4 c.jpg\n", "", "a.jpg b.jpg c.jpg"},
        {"1 a.jpg\n2 b.jpg\n4 c.jpg\n", "--label 1", "a.jpg=1 b.jpg=2 c.jpg=4"},
        {"1 a.jpg\n2 b.jpg\n2 c.jpg\n", "", "a.jpg=1 b.jpg=2 c.jpg=2"},
        {",0\n0,a.jpg\n1,b.jpg\n2,c.jpg\n", "", "a.jpg b.jpg c.jpg"},
        {"a.jpg 0\nb.jpg 1\nc.jpg 2\n", "", "a.jpg=0 b.jpg=1 c.jpg=2"},
        {"image,X,Y\na.jpg,3,4\n", "", "a.jpg"},
        {"x,y\na.jpg,4\n", "", "a.jpg=4"},
    };
    check(CASES, COUNT_OF(CASES), false);
    scratch_write_text("data.yaml", "download: ftp://nowhere.invalid/a.zip\n");
    expect_refusal("data.yaml", "error", "data.yaml: names no images under train");
}

Test(lists, the_code_page_is_told_at_every_opening) {
    scratch_write_text("l.csv", "a.jpg,caf\xe9\n");
    for (int i = 0; i < 2; i++)
        expect_listing("l.csv", "a.jpg=0 {caf\u00e9}");
    expect_listing("l.csv --encoding Windows-1252", "a.jpg=0 {caf\u00e9}");
#define NOTICE "stoker: l.csv: " TEXT_CODE_PAGE_NOTICE "\n"
    cr_expect_stderr_eq_str(NOTICE NOTICE);
}

Test(lists, utf16_and_gzip_are_read) {
    scratch_write("wide",
                  "\xff\xfe"
                  "a\0.\0j\0p\0g\0\t\0\xe9\0\r\0\n\0",
                  20);
    expect_listing("wide", "a.jpg=0 {\u00e9}");
    static const uint8_t GZIPPED[] = {0x1f, 0x8b, 0x08, 0x00, 0x00, 0x00, 0x00, 0x00, 0x02, 0x03,
                                      0x4b, 0xd4, 0xcb, 0x2a, 0x48, 0xd7, 0x31, 0xe1, 0x02, 0x00,
                                      0xa9, 0x9b, 0x05, 0x7a, 0x08, 0x00, 0x00, 0x00};
    scratch_write("packed", GZIPPED, sizeof GZIPPED);
    scratch_write("cut", GZIPPED, sizeof GZIPPED - 4);
    expect_refusal("cut --format list", "error", "cut: the gzip data is damaged");
    expect_listing("packed", "a.jpg=4");
    scratch_write("xz", "\xfd\x37zXZ\0\0\4\xe6\xd6\xb4\x46", 12);
    expect_refusal("xz --format list", "error", "xz: is compressed with xz; unpack it");
    expect_refusal("- --format list", "usage", "/dev/stdin");
}

static void expect_path(const char *words, uint64_t index, const char *expected) {
    Opened opened;
    Arena arena = {0};
    opened_open(&opened, words);
    cr_assert_not_null(opened.source, "%s", opened.error.message);
    cr_expect_str_eq(source_locate(opened.source, index, &arena).path, expected);
    arena_free(&arena);
    opened_close(&opened);
}

Test(lists, paths_start_at_the_root) {
    scratch_write_text("d/list.txt", "x/a.jpg\n/b.jpg\n");
    expect_path("d/list.txt", 0, "d/x/a.jpg");
    expect_path("d/list.txt --root photos", 0, "photos/x/a.jpg");
    expect_path("d/list.txt", 1, "/b.jpg");
    expect_path("d/list.txt --root photos", 1, "photos/b.jpg");
    scratch_write_text("whole.txt", scratch_write_text("c.jpg", ""));
    expect_path("whole.txt --root photos", 0, scratch_path("c.jpg"));
}

Test(lists, the_index_follows_the_file_and_the_settings) {
    scratch_write_text("l.csv", "path,label,age\na.jpg,1,30\n");
    expect_listing("l.csv", "a.jpg=1");
    expect_listing("l.csv", "a.jpg=1");
    expect_listing("l.csv --label age", "a.jpg=30");
    expect_listing("l.csv --emit age", "a.jpg=1|30");
    expect_refusal("l.csv --emit age --no-header", "error", "l.csv: line");
    expect_refusal("l.csv --emit age --delimiter ;", "error", "l.csv: line");
    scratch_write_text("l.csv", "path,label,age\na.jpg,2,30\n");
    expect_listing("l.csv --emit age", "a.jpg=2|30");
}

Test(lists, a_column_gives_weights) {
    scratch_write_text("l.csv", "path;weight;note\na.jpg;0,5;x\nb.jpg;2;y\n");
    Opened opened;
    double weights[2];
    opened_open(&opened, "l.csv");
    cr_assert(source_read_numbers(opened.source, "Weight", weights, &opened.error));
    cr_expect_arr_eq(weights, ((double[]){0.5, 2}), sizeof weights);
    cr_expect_not(source_read_numbers(opened.source, "note", weights, &opened.error));
    cr_expect(strstr(opened.error.message, "l.csv: line 2: 'x'"));
    opened_close(&opened);
}
