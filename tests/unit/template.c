/* Columns as data, and the escapes that each extension asks for. */
#include "stages/report/render/template.h"
#include "pipeline/base/intern.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

static const char data[] =
    "{\"columns\": [{\"key\": \"runs\", \"title\": \"R\"}, {\"key\": \"lines.hit\"},"
    "               {\"key\": \"run\"}, {\"key\": \"runs.deeper\"}, {\"title\": \"none\"}],"
    " \"nested\": [{\"key\": \"lines\", \"marks\": [\"a\", \"b\"]}],"
    " \"rows\": [{\"runs_total\": \"9\", \"runs\": \"1234\", \"lines\": {\"hit\": \"5\"}},"
    "            {\"runs\": \"7\"}],"
    " \"runs\": \"outermost\", \"name\": \"\\\\`*_[]|~$@&<>\\\"'#\"}";

static const struct render_case {
    const char *name, *text, *expected;
} cases[] = {
    {"table.txt", "{{#rows}}{{#$columns}}{{@|grouped}};{{/$columns}}/{{/rows}}",
     "1,234;5;;;;/7;;;;;/"},
    {"conditions.txt", "{{#rows}}{{#$columns|2}}{{?@}}y{{/@}}{{^@}}n{{/@}}{{/$columns}}{{/rows}}",
     "yyyn"},
    {"members.txt", "{{#rows}}{{#$nested}}{{@.hit}}{{#@}}({{hit}}){{/@}};{{/$nested}}{{/rows}}",
     "5(5);;"},
    {"inner_loop.txt",
     "{{#rows|1}}{{#$nested}}{{#marks}}{{.}}{{@.hit}}{{/marks}}{{/$nested}}{{/rows}}", "a5b5"},
    {"no_row.txt", "{{#columns|1}}{{title}} {{@}}{{/columns}}", "R outermost"},
    {"no_column.txt", "{{@}}{{#rows}}{{@}}{{/rows}}", ""},
    {"escapes.txt", "{{name}}", "\\`*_[]|~$@&<>\"'#"},
    {"escapes.html", "{{name}}", "\\`*_[]|~$@&#38;&#60;&#62;&#34;&#39;#"},
    {"escapes.md", "*{{name}}*", "*\\\\\\`\\*\\_\\[\\]\\|\\~\\$\\@&#38;&#60;&#62;&#34;&#39;#*"},
    {"escapes.gp", "{{name}}", "_______~________"},
};

/* Each case is a block of one file, so that its own extension must decide. */
static void each_case_gives_its_text(void **state) {
    (void)state;
    char folder[] = P_tmpdir "/templates-XXXXXX";
    assert_non_null(mkdtemp(folder));
    const char *path = intern_format("%s/cases.tmpl", folder);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_true(fprintf(file, "\n{{=cases/%s}}\n%s.\n", cases[i].name, cases[i].text) > 0);
    assert_int_equal(fclose(file), 0);

    struct templates templates = {0};
    templates_set_folders(&templates, folder);
    cJSON *root = cJSON_Parse(data);
    int failures = 0;
    for (const struct render_case *c = cases; c < cases + COUNT_OF(cases); c++) {
        struct text out = {0};
        struct error error = {0};
        if (!template_render(&templates, intern_format("cases/%s", c->name),
                             (const cJSON *[]){root, NULL}, &out, &error) ||
            !string_equals(text_string(&out), intern_format("%s.\n", c->expected))) {
            print_error("%s gave: %s\n", c->name, text_string(&out));
            failures++;
        }
        text_free(&out);
    }
    cJSON_Delete(root);
    templates_free(&templates);
    assert_int_equal(unlink(path) | rmdir(folder) | failures, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_case_gives_its_text)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
