/* Outlines of C and C++. The ways expected are those that the languages define; the lines are
 * those of gcov 12 at -O0. */
#include "pipeline/outline/outline.h"

#include "pipeline/base/intern.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include <cmocka.h>

struct example {
    const char *name, *text, *expected;
    uint32_t compiled_line;
};

typedef void describer(FILE *out, const struct outline *outline, const char *text);

static struct outline parse(const char *text, size_t size, uint32_t compiled_line) {
    struct address_span span = {compiled_line, compiled_line + 1};
    struct address_set compiled = {&span, compiled_line != 0, 1};
    /* A copy with no NUL after it, so that a sanitizer sees any read past the end. */
    uint8_t *copy = memory_copy(text, size);
    struct outline outline;
    outline_parse(&outline, (struct bytes){copy, size}, &compiled);
    free(copy);
    return outline;
}

static void check(const struct example *examples, size_t count, describer *describe) {
    int failures = 0;
    for (const struct example *example = examples; example < examples + count; example++) {
        struct outline outline =
            parse(example->text, strlen(example->text), example->compiled_line);
        char *found;
        size_t size;
        FILE *out = open_memstream(&found, &size);
        describe(out, &outline, example->text);
        assert_int_equal(fclose(out), 0);
        if (strcmp(found + (*found == ' '), example->expected) != 0) {
            print_error("%s\n  expected %s\n  found   %s\n", example->name, example->expected,
                        found);
            failures++;
        }
        free(found);
        outline_free(&outline);
    }
    assert_int_equal(failures, 0);
}

static const char *text_at(const char *text, struct position position) {
    for (uint32_t line = 1; line < position.line; line++)
        text = strchr(text, '\n') + 1;
    return text + position.column - 1;
}

/* Its text with no semicolon; ^ is an entry, and $ an exit. */
static void put_node(FILE *out, const struct outline_node *node, const char *text) {
    const char *start = text_at(text, node->start), *end = text_at(text, node->end);
    if (node->kind == NODE_ENTRY || node->kind == NODE_EXIT)
        (void)fputc(node->kind == NODE_ENTRY ? '^' : '$', out);
    else
        (void)fprintf(out, "%.*s", (int)(end - start) - (end[-1] == ';'), start);
}

/* Joins are left out of the description, and so are the steps that only start a condition. */
static bool is_passed(const struct outline_node *node, const char *text) {
    const char *start = text_at(text, node->start);
    return node->kind == NODE_JOIN || !strncmp(start, "if (", 4) || !strncmp(start, "while (", 7) ||
           !strncmp(start, "switch (", 8);
}

static void put_targets(FILE *out, const struct outline *outline, const struct outline_node *node,
                        const char *text) {
    static const char *const marks[] = {[WAY_NEXT] = "",
                                        [WAY_TRUE] = "T:",
                                        [WAY_FALSE] = "F:",
                                        [WAY_CASE] = "case:",
                                        [WAY_DEFAULT] = "default:"};
    for (uint32_t i = 0; i < node->edge_count; i++) {
        const struct outline_edge *edge = &outline->edges.items[node->first_edge + i];
        const struct outline_node *to = &outline->nodes.items[edge->to];
        (void)fprintf(out, "%s%s", i ? " " : "", marks[edge->way]);
        if (is_passed(to, text))
            put_targets(out, outline, to, text);
        else
            put_node(out, to, text);
    }
}

static void describe_ways(FILE *out, const struct outline *outline, const char *text) {
    vec_each (node, &outline->nodes)
        if (!is_passed(node, text) && node->kind != NODE_EXIT) {
            (void)fputc(' ', out);
            put_node(out, node, text);
            (void)fputc('[', out);
            put_targets(out, outline, node, text);
            (void)fputc(']', out);
        }
}

#define BODY(text) "void f() { " text " }"

static const struct example ways[] = {
    {"else binds to the nearest if", BODY("if (a) if (b) c; else d; e;"),
     "^[a] a[T:b F:e] b[T:c F:d] c[e] d[e] e[$]", 0},
    {"&& binds before ||", BODY("if (a || b && c) d;"),
     "^[a] a[T:d F:b] b[T:c F:$] c[T:d F:$] d[$]", 0},
    {"! swaps a group's ways, but is part of a term", BODY("if (!(a && !b)) c;"),
     "^[a] a[T:!b F:c] !b[T:$ F:c] c[$]", 0},
    {"hints are seen through", BODY("if (unlikely(a || b) && __builtin_expect(c && d, 1)) e;"),
     "^[a] a[T:c F:b] b[T:c F:$] c[T:d F:$] d[T:e F:$] e[$]", 0},
    {"comparisons are not a template's brackets", BODY("if (a < b && c > (d)) e;"),
     "^[a < b] a < b[T:c > (d) F:$] c > (d)[T:e F:$] e[$]", 0},
    {"a reference is no &&", BODY("T&& a = cast<T&&>(b);"),
     "^[T&& a = cast<T&&>(b)] T&& a = cast<T&&>(b)[$]", 0},
    {"choices nest to the right", BODY("x = a ? b : c ? d : e;"),
     "^[x = a ? b : c ? d : e] x = a ? b : c ? d : e[a] a[T:b F:c ? d : e] b[$] c ? d : e[c] c[T:d "
     "F:e] d[$] e[$]",
     0},
    {"logic as a value", BODY("return a && b;"),
     "^[return a && b] return a && b[a] a[T:b F:$] b[T:$ F:$]", 0},
    {"a choice in a term comes before it", BODY("if (g(a ?: b)) c;"),
     "^[a] g(a ?: b)[T:c F:$] a[T:g(a ?: b) F:b] b[g(a ?: b)] c[$]", 0},
    {"sizeof runs nothing", BODY("g(sizeof(a && b));"), "^[g(sizeof(a && b))] g(sizeof(a && b))[$]",
     0},
    {"for", BODY("for (a; b; c) { if (d) continue; break; }"),
     "^[for (a] for (a[b] b[T:d F:$] c[b] d[T:continue F:break] continue[c] break[$]", 0},
    {"a range", BODY("for (T a : b) c;"), "^[for (T a : b)] for (T a : b)[:] :[T:c F:$] c[:]", 0},
    {"do", BODY("do a; while (b); do c; while (0);"), "^[a] a[b] b[T:a F:c] c[$]", 0},
    {"endless loops", BODY("for (;;) if (a) break; while (1) b;"),
     "^[a] a[T:break F:a] break[b] b[b]", 0},
    {"if (0)", BODY("if (0) a; else b;"), "^[b] a[$] b[$]", 0},
    {"if constexpr", BODY("if constexpr (x) a; else b;"), "^[a b] a[$] b[$]", 0},
    {"a template's parameter is no test",
     "template <bool x> void f() { if (x) a; } void g() { if (x) b; }",
     "^[a $] a[$] ^[x] x[T:b F:$] b[$]", 0},
    {"a run of labels is one way", BODY("switch (x) { case 1: case 2: a; case 3: b; break; } c;"),
     "^[x] x[case:a case:b default:c] a[b] b[break] break[c] c[$]", 0},
    {"continue passes a switch", BODY("while (a) { switch (x) { default: continue; } b; }"),
     "^[a] a[T:x F:$] x[default:continue] continue[a] b[a]", 0},
    {"goto", BODY("up: a; if (b) goto up; goto down; c; down: ;"),
     "^[a] a[b] b[T:goto up F:goto down] goto up[a] goto down[$] c[$]", 0},
    {"what never returns", BODY("if (a) exit(1); if (b) throw c; x.abort();"),
     "^[a] a[T:exit(1) F:b] exit(1)[] b[T:throw c F:x.abort()] throw c[] x.abort()[$]", 0},
    {"a handler", BODY("try { a; } catch (...) { b; } c;"),
     "^[a catch (...)] a[c] catch (...)[b] b[c] c[$]", 0},
    {"a macro with a body", BODY("each(x) { a; } each(y) b(); c;"),
     "^[each(x)] each(x)[a each(y)] a[each(x)] each(y)[b() c] b()[each(y)] c[$]", 0},
    {"a macro as a label", BODY("switch (x) { ON(1) { a; } }"),
     "^[x] x[case:ON(1) default:$] ON(1)[a $] a[ON(1)]", 0},
    {"macros with no semicolon", "void f() {\n LOCK(x)\n a;\n UNLOCK\n}",
     "^[LOCK(x)] LOCK(x)[a] a[UNLOCK] UNLOCK[$]", 0},
    {"a statement expression", BODY("x = ({ if (a) return; b; });"),
     "^[x = ({ if (a) return; b; })] x = ({ if (a) return; b; })[a] a[T:return F:b] return[$] b[$]",
     0},
    {"initializers", "A::A() : a(1), b{2} { c; }", "^[a(1)] a(1)[b{2}] b{2}[c] c[$]", 0},
    {"a lambda returns from itself", BODY("g([] { return; }); a;"),
     "^[g([] { return; })] g([] { return; })[a] a[$] ^[return] return[$]", 0},
    {"a doubtful return has a way around", "void f() {\n#ifdef X\nreturn;\n#endif\na;\n}",
     "^[return a] return[$] a[$]", 0},
};

static void ways_follow_the_language(void **state) {
    (void)state;
    check(ways, COUNT_OF(ways), describe_ways);
}

/* * is on demand, and ? may be absent. */
static void describe_functions(FILE *out, const struct outline *outline, const char *text) {
    (void)text;
    vec_each (function, &outline->functions)
        (void)fprintf(out, " %s@%u%s%s", function->name, function->line,
                      function->is_on_demand ? "*" : "", function->may_be_absent ? "?" : "");
}

static const struct example functions[] = {
    {"data is not code",
     "struct s { int (*p)(int); } v = { g(1) }; enum { A = B(1) }; int f(void);", "", 0},
    {"the name's line", "static struct s *\nf(void)\n{}", "f@2", 0},
    {"old style", "int f(a, b)\nint a; char *b;\n{}", "f@1", 0},
    {"declarators in parentheses", "void (*f(int a))(int) {} int (g)(int a) {}", "f@1 g@1", 0},
    {"macros around the name",
     "API(int) __printf(1, 2) f(int a) __acquires(a) {} int g() const LOCKS(m) {}", "f@1 g@1", 0},
    {"a macro as the head", "TEST(a, b) {}\nSYSCALL_DEFINE1(c, int, d) {}",
     "TEST@1 SYSCALL_DEFINE1@2", 0},
    {"scopes", "extern \"C\" { namespace a VISIBLE(x) { NS_BEGIN\nvoid f() {} NS_END } }", "f@2",
     0},
    {"members", "class API(x) A : public B<int(int)> { public: A() : a{1} {} ~A() {} };",
     "A@1* ~A@1*", 0},
    {"operators",
     "bool operator()(int) {} A &operator<<=(A) {} A::operator bool() {} A operator++() {}",
     "operator()@1 operator<<=@1 operator bool@1 operator++@1", 0},
    {"templates",
     "template <class T = A<(1 > 2)>> auto f(T) -> decltype(g(1)) {} template <> void f<int>(int) "
     "{}",
     "f@1* f@1", 0},
    {"a comparison among parameters", "template <int a, bool b = a < 2> struct A { void f() {} };",
     "f@1*", 0},
    {"requires", "template <class T> requires C<T> void f() requires requires(T t) { t(); } {}",
     "f@1*", 0},
    {"a body that is a try", "A::A() try : a(1) {} catch (...) {} inline void g() {}", "A@1 g@1*",
     0},
    {"functions in functions",
     "void f() {\nstruct L { void g() {} };\nauto h = [&](int) -> int { return a[0]; };\n}",
     "f@1 g@2* @3*", 0},
    {"C may use the words of C++", "struct class *f(int new) { class = new; } int try(void) {}",
     "f@1 try@1", 0},
    {"braces that are text",
     "void f() { '}'; \"\\\"}\"; R\"x(}\n)\")x\"; 1'0; /* } */ // \\\n}\n}\nvoid g() {}", "f@1 g@5",
     0},
    {"a mark, CRLF and a splice", "\xef\xbb\xbf#define A \\\r\n {\r\nvoid f() {}\r\n", "f@3", 0},
    {"nonsense costs one function", "void f() { if ) ; }\nvoid g() {}", "g@2", 0},
    {"#if 0", "#if 0\nit's void f() {\n#else\nvoid g() {}\n#endif", "g@4", 0},
    {"an include guard", "#ifndef _A_H\n#define _A_H\nvoid f() {}\n#endif", "f@3", 0},
    {"the text's own values",
     "#define V 2\n#if V > 2\nvoid f() {}\n#elif V == 2 && defined V\nvoid g() {}\n#endif", "g@5",
     0},
    {"an option that is off", "#ifndef NO_F\nvoid f() {}\n#endif\n#ifdef G\nvoid g() {}\n#endif",
     "f@2 g@5?", 0},
    {"a reserved name", "#ifdef __FAST__\nvoid f() {\n#else\nvoid g() {\n#endif\n}", "g@4?", 0},
    {"compiled lines choose", "#ifdef X\nvoid f() {}\n#else\nvoid g() {}\n#endif", "f@2", 2},
    {"and answer for other groups",
     "#ifndef X\nvoid f() {}\n#endif\n#if defined(X)\nvoid g() {}\n#endif", "g@5", 5},
};

static void functions_are_found(void **state) {
    (void)state;
    check(functions, COUNT_OF(functions), describe_functions);
}

static void describe_flags(FILE *out, const struct outline *outline, const char *text) {
    static const char *const names[] = {"calls", "macro",  "open",    "loop",
                                        "jump",  "absent", "wrapped", "folded"};
    vec_each (node, &outline->nodes) {
        if (!node->flags)
            continue;
        (void)fputc(' ', out);
        put_node(out, node, text);
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (node->flags >> i & 1)
                (void)fprintf(out, "+%s", names[i]);
    }
}

static const struct example flags[] = {
    {"unknown macros", BODY("assert(a); CHECK(b); Py_DECREF(c); d = LIMIT; g(e);"),
     "assert(a)+calls+macro CHECK(b)+calls+macro Py_DECREF(c)+calls+macro g(e)+calls", 0},
    {"known macros",
     "#define TWICE(x) (2 * (x))\n#define RUN run\n#define fail(x) return x\n#define BAIL "
     "fail(1)\n" BODY("a = TWICE(b); RUN(c); BAIL;"),
     "RUN(c)+calls BAIL+calls+macro", 0},
    {"jumps", BODY("while (a) break; if (b) return -1; return c;"),
     "a+loop break+jump return -1+jump", 0},
    {"labels", BODY("goto a; a: b: ;") BODY("c: goto c; goto *p;"),
     "goto a+jump b:+open c:+open goto c+jump goto *p+jump", 0},
    {"constant arms", BODY("if (sizeof(long) == 4) a = 1; b = 2;"), "a = 1+absent", 0},
    {"terms in a hint", BODY("if (likely(a && b) && likely(c)) {}"), "a+wrapped b+wrapped", 0},
    {"a minimum", BODY("x = a < b ? a : b; y = c < d ? a : b;"), "a < b+folded", 0},
};

static void flags_say_what_is_not_known(void **state) {
    (void)state;
    check(flags, COUNT_OF(flags), describe_flags);
}

/* The lines, and then where the outcomes are listed. */
static void describe_lines(FILE *out, const struct outline *outline, const char *text) {
    (void)text;
    vec_each (line, &outline->lines)
        if (line == outline->lines.items || line->line != line[-1].line)
            (void)fprintf(out, " %u", line->line);
    vec_each (node, &outline->nodes)
        if (node->outcome_line)
            (void)fprintf(out, " @%u", node->outcome_line);
}

static const struct example lines[] = {
    {"declarations",
     "void f(void)\n{\nint a, *b[2];\nstatic int c = 1;\ntypedef int T;\nT d;\nT e = "
     "1;\n(void)a;\n}",
     "1 7", 0},
    {"a constructor", "void f() {\nstd::string a;\nstd::string *b;\nsize_t c;\n}", "1 2", 0},
    {"C beside C++", "#ifdef __cplusplus\nusing std::a;\n#endif\nvoid f(void) {\nT a;\nreturn;\n}",
     "4 6", 0},
    {"an empty macro", "#define LOG(x) do {} while (0)\nvoid f(void) {\nLOG(g());\ng();\n}", "2 4",
     0},
    {"what nothing reaches", "int f(void) {\nreturn 1;\ng();\n}", "1 2", 0},
    {"terms on their lines", "void f(int a, int b) {\nif (a &&\nb + a > 1)\ng();\n}",
     "1 2 3 4 @2 @3", 0},
    {"a call's outcomes are its operator's", "void f(int a) {\nif (a &&\ng())\ng();\n}",
     "1 2 3 4 @2 @2", 0},
};

static void lines_are_those_of_gcov(void **state) {
    (void)state;
    check(lines, COUNT_OF(lines), describe_lines);
}

static void places_find_the_innermost_node(void **state) {
    (void)state;
    static const char text[] =
        "int x;\nint f() {\n  if (a || g(b,\n      1)) { r = c ? d : e; }\n}\nint y;";
    static const struct {
        struct position position;
        const char *starts; /* NULL for no node */
        enum node_kind kind;
    } places[] = {
        {{1, 5}, NULL, 0},           {{2, 5}, "int f", NODE_ENTRY}, {{3, 0}, "if", NODE_STEP},
        {{3, 7}, "a ||", NODE_TEST}, {{3, 9}, "if", NODE_STEP},     {{4, 7}, "g(b", NODE_TEST},
        {{4, 0}, "r =", NODE_STEP},  {{4, 19}, "r =", NODE_STEP},   {{4, 21}, "d :", NODE_STEP},
        {{4, 28}, NULL, 0},          {{5, 1}, "}", NODE_EXIT},      {{6, 0}, NULL, 0},
    };
    struct outline outline = parse(text, strlen(text), 0);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        uint32_t found = outline_node_at(&outline, places[i].position);
        assert_int_equal(found == NO_NODE, !places[i].starts);
        if (places[i].starts) {
            const struct outline_node *node = &outline.nodes.items[found];
            assert_int_equal(node->kind, places[i].kind);
            assert_memory_equal(text_at(text, node->start), places[i].starts,
                                strlen(places[i].starts));
        }
    }
    const struct outline_node *first = &outline.nodes.items[2];
    assert_true(first[0].decision == 2 && first[1].decision == 2 && first[1].statement == 1);
    assert_true(!first[0].operator_before.line && !first[1].operator_after.line);
    assert_true(first[0].operator_after.column == 9 && first[1].operator_before.column == 9);
    assert_ptr_equal(outline.uses.items[1].name, intern("g"));
    assert_true(outline.uses.items[1].node == 3 && outline.uses.items[1].is_call);
    outline_free(&outline);
}

static void check_node(const struct outline *outline, const struct outline_function *function,
                       uint32_t index) {
    const struct outline_node *node = &outline->nodes.items[index];
    uint32_t first = function->first_node, last = first + function->node_count - 1;
    assert_ptr_equal(&outline->functions.items[node->function], function);
    assert_int_equal(node->kind == NODE_ENTRY, index == first);
    assert_int_equal(node->kind == NODE_EXIT, index == last);
    assert_in_range(node->statement, first, index);
    unsigned counts[WAY_DEFAULT + 1] = {0};
    for (uint32_t i = 0; i < node->edge_count; i++) {
        const struct outline_edge *edge = &outline->edges.items[node->first_edge + i];
        assert_int_equal(edge->from, index);
        assert_in_range(edge->to, first + 1, last);
        counts[edge->way]++;
    }
    assert_int_equal(counts[WAY_TRUE], node->kind == NODE_TEST);
    assert_int_equal(counts[WAY_FALSE], node->kind == NODE_TEST);
    assert_int_equal(counts[WAY_DEFAULT], node->kind == NODE_SWITCH);
    if (node->kind == NODE_TEST)
        assert_in_range(node->decision, first, index);
    uint32_t found = outline_node_at(outline, node->start);
    assert_true(found == NO_NODE || outline->nodes.items[found].kind != NODE_JOIN);
}

static void check_shape(const struct outline *outline) {
    size_t nodes = 0;
    vec_each (function, &outline->functions) {
        assert_int_equal(function->first_node, nodes);
        for (uint32_t i = 0; i < function->node_count; i++)
            check_node(outline, function, (uint32_t)nodes++);
    }
    assert_int_equal(nodes, outline->nodes.count);
    vec_each (line, &outline->lines)
        assert_true(line->node < nodes &&
                    (line == outline->lines.items || line[-1].line <= line->line));
    vec_each (use, &outline->uses)
        assert_true(use->node < nodes && (use == outline->uses.items || use[-1].node <= use->node));
}

static const char *draw_text(unsigned short *seed) {
    size_t draw = (size_t)nrand48(seed);
    return draw % 3   ? ways[draw / 3 % COUNT_OF(ways)].text
           : draw % 2 ? functions[draw / 6 % COUNT_OF(functions)].text
                      : flags[draw / 6 % COUNT_OF(flags)].text;
}

static void any_text_gives_a_sound_graph(void **state) {
    (void)state;
    enum { ROUNDS = 20000, PIECE_MAX = 16, TEXT_MAX = 512 };
    unsigned short seed[3] = {3, 14, 15};
    size_t understood = 0;
    for (int round = 0; round < ROUNDS; round++) {
        char text[TEXT_MAX];
        size_t size = (size_t)snprintf(text, sizeof text, "%s", draw_text(seed));
        for (long edits = nrand48(seed) % 5; edits--;) {
            const char *piece = draw_text(seed);
            piece += (size_t)nrand48(seed) % strlen(piece);
            size_t at = (size_t)nrand48(seed) % (size + 1),
                   added = strnlen(piece, (size_t)nrand48(seed) % PIECE_MAX);
            size_t removed = min_u64((size_t)nrand48(seed) % 4, size - at);
            memmove(text + at + added, text + at + removed, size - at - removed);
            memcpy(text + at, piece, added);
            size += added - removed;
            if (added == 1)
                text[at] = (char)nrand48(seed);
        }
        struct outline outline = parse(text, size, (uint32_t)nrand48(seed) % 6);
        check_shape(&outline);
        understood += outline.functions.count > 0;
        outline_free(&outline);
    }
    assert_true(understood > ROUNDS / 2);
}

/* Work that grew with the square of these texts would take minutes, and unbounded nesting would
 * overflow the stack. */
static void long_and_deep_texts_are_quick(void **state) {
    (void)state;
    enum { REPEATS = 50000, SECONDS_MAX = 10 };
    static const struct {
        const char *before, *opening, *closing, *after;
        bool is_understood;
    } texts[] = {
        {"void f() {", "{", "}", "}", false},
        {"void f() { x = ", "(", ")", "; }", false},
        {"void f() { x = ", "a ? b : ", "", "c; }", false},
        {"void f() {", "if (a) b; else ", "", "c; }", true},
        {"void f() { if (", "a < b && ", "", "c) d; }", true},
        {"void f() { switch (a) {", "case 1: break; ", "", "} }", true},
        {"void f() {", "g([] {", "});", "}", true},
        {"", "namespace a {", "}", "void f() {}", true},
        {"", "template <", "", "; void f() {}", true},
        {"", "#if A\n", "#endif\n", "void f() {}", true},
        {"#define A A + A\n", "#if A\n#endif\n", "", "void f() {}", true},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        char *text;
        size_t size;
        FILE *out = open_memstream(&text, &size);
        (void)fputs(texts[i].before, out);
        for (int repeat = 0; repeat < 2 * REPEATS; repeat++)
            (void)fputs(repeat < REPEATS ? texts[i].opening : texts[i].closing, out);
        (void)fputs(texts[i].after, out);
        assert_int_equal(fclose(out), 0);
        clock_t start = clock();
        struct outline outline = parse(text, size, 0);
        assert_true(clock() - start < SECONDS_MAX * CLOCKS_PER_SEC);
        assert_int_equal(outline.functions.count > 0, texts[i].is_understood);
        assert_int_equal(outline.functions_left_out, !texts[i].is_understood);
        check_shape(&outline);
        outline_free(&outline);
        free(text);
    }
}

static void only_c_and_cxx_are_read(void **state) {
    (void)state;
    assert_true(outline_reads("a.c") && outline_reads("/b/a.hpp") &&
                outline_reads("/usr/include/c++/12/vector"));
    assert_false(outline_reads("a.rs") || outline_reads("a.S") || outline_reads("/b.c/a") ||
                 outline_reads(""));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ways_follow_the_language),
        cmocka_unit_test(functions_are_found),
        cmocka_unit_test(flags_say_what_is_not_known),
        cmocka_unit_test(lines_are_those_of_gcov),
        cmocka_unit_test(places_find_the_innermost_node),
        cmocka_unit_test(any_text_gives_a_sound_graph),
        cmocka_unit_test(long_and_deep_texts_are_quick),
        cmocka_unit_test(only_c_and_cxx_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
