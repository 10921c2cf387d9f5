/* Reads the gates file. Every mistake is an error: a misspelt gate must not pass unseen. */
#include "pipeline/base/intern.h"
#include "pipeline/base/text_file.h"
#include "stages/report/compare/gates/gates.h"
#include "stages/report/render/view.h"

#include <errno.h>
#include <math.h>

enum { LARGEST_FILE = 4 << 20 };

static const char *const bound_keys[BOUND_COUNT] = {
    "min", "max", "max_increase", "max_decrease", "max_increase_percent", "max_decrease_percent"};
static const char *const requirement_names[REQUIREMENT_COUNT] = {
    "", "trace", "spe", "samples", "call_graph", "complete", "baseline"};

struct reader {
    const char *path, *text;
    const cJSON *root;
    size_t gate; /* from 1; 0 outside the list */
    struct error *error;
};

static size_t line_at(const char *text, const char *place) {
    size_t line = 1;
    for (; text < place && *text; text++)
        line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return line;
}

/* Counts the keys of the text up to that of `wanted`, or the first one inside it. */
static bool count_keys(const cJSON *node, const cJSON *wanted, size_t *keys) {
    if (node == wanted)
        return true;
    *keys += node->string != NULL;
    for (const cJSON *child = node->child; child; child = child->next)
        if (count_keys(child, wanted, keys))
            return true;
    return false;
}

/* cJSON keeps no positions, but in valid JSON each colon outside a string follows one key. */
static size_t line_of(const struct reader *reader, const cJSON *node) {
    size_t keys = 0;
    count_keys(reader->root, node, &keys);
    bool is_quoted = false;
    const char *last = reader->text;
    for (const char *at = reader->text; *at; at++) {
        if (*at == '\\' && at[1]) {
            at++;
        } else if (*at == '"') {
            is_quoted = !is_quoted;
        } else if (*at == ':' && !is_quoted) {
            last = at;
            if (!keys--)
                break;
        }
    }
    return line_at(reader->text, last);
}

static bool mistake(const struct reader *reader, const cJSON *node, const char *cause) {
    struct text words = {0};
    if (reader->gate)
        text_format(&words, "gate %zu: ", reader->gate);
    if (node->string)
        text_add_printable(&words, intern_format("\"%.80s\": ", node->string));
    text_add_printable(&words, cause);
    error_format(reader->error, "%s:%zu: %s", reader->path, line_of(reader, node),
                 text_string(&words));
    text_free(&words);
    return false;
}

static bool is_repeated(const cJSON *object, const cJSON *member) {
    return view_member(object, member->string) != member;
}

static bool parse_metric(const struct reader *reader, const cJSON *member, struct gate *gate) {
    const char *name = member->valuestring;
    gate->is_on_patch = string_equals(name, "diff_lines") || string_equals(name, "diff_branches");
    gate->metric = metric_find(gate->is_on_patch ? name + strlen("diff_") : name);
    if (gate->metric)
        return true;
    const char *names = "";
    metrics_each (metric)
        names = intern_format("%s%s, ", names, metric->name);
    return mistake(
        reader, member,
        intern_format("there is no metric \"%.80s\"; choose one of %sdiff_lines, diff_branches",
                      name, names));
}

static bool parse_requirement(const struct reader *reader, const cJSON *member, struct gate *gate) {
    for (gate->requirement = REQUIRE_TRACE; gate->requirement < REQUIREMENT_COUNT;
         gate->requirement++)
        if (string_equals(requirement_names[gate->requirement], member->valuestring))
            return true;
    return mistake(reader, member,
                   intern_format("there is no part \"%.80s\"; choose one of trace, spe, samples, "
                                 "call_graph, complete, baseline",
                                 member->valuestring));
}

static bool parse_member(const struct reader *reader, const cJSON *member, struct gate *gate) {
    const char *key = member->string, *ignored;
    for (size_t kind = 0; kind < BOUND_COUNT; kind++) {
        if (!string_equals(key, bound_keys[kind]))
            continue;
        gate->bounds[kind] = (struct bound){true, member->valuedouble};
        return (cJSON_IsNumber(member) && member->valuedouble >= 0 &&
                isfinite(member->valuedouble)) ||
               mistake(reader, member, "expected a number from 0, without quotes or a % sign");
    }
    if (string_equals(key, "if_recorded")) {
        gate->is_if_recorded = cJSON_IsTrue(member);
        return cJSON_IsBool(member) ||
               mistake(reader, member, "expected true or false, without quotes");
    }
    const struct {
        const char *key, **value;
    } texts[] = {{"name", &gate->name},         {"image", &gate->image}, {"file", &gate->file},
                 {"function", &gate->function}, {"event", &gate->event}, {"metric", &ignored},
                 {"require", &ignored},         {"run", &gate->run},     {"type", &gate->type},
                 {"field", &gate->field},       {"comment", &ignored}};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (!string_equals(key, texts[i].key))
            continue;
        if (!cJSON_IsString(member) || (!*member->valuestring && !string_equals(key, "comment")))
            return mistake(reader, member, "expected text in quotes, and not empty");
        *texts[i].value = intern(member->valuestring);
        return string_equals(key, "metric")
                   ? parse_metric(reader, member, gate)
                   : !string_equals(key, "require") || parse_requirement(reader, member, gate);
    }
    return mistake(
        reader, member,
        "unknown key; use name, metric, require, run, image, file, function, type, field, event, "
        "min, max, "
        "max_increase, max_decrease, max_increase_percent, max_decrease_percent, if_recorded or "
        "comment");
}

/* Fails if the gate has that key. */
static bool forbid(const struct reader *reader, const cJSON *item, const char *key,
                   const char *reason) {
    return !view_member(item, key) ||
           mistake(reader, view_member(item, key), intern_format("%s; remove it", reason));
}

static bool check_requirement(const struct reader *reader, const cJSON *item,
                              const struct gate *gate) {
    const char *reason =
        intern_format("does not go with \"require\": \"%s\"", requirement_names[gate->requirement]);
    for (size_t kind = 0; kind < BOUND_COUNT; kind++)
        if (!forbid(reader, item, bound_keys[kind], reason))
            return false;
    return forbid(reader, item, "metric", reason) && forbid(reader, item, "if_recorded", reason) &&
           forbid(reader, item, "file", reason) && forbid(reader, item, "function", reason) &&
           forbid(reader, item, "type", reason) && forbid(reader, item, "field", reason) &&
           (((gate->requirement == REQUIRE_TRACE || gate->requirement == REQUIRE_SAMPLES) &&
             !gate->image) ||
            forbid(reader, item, "run",
                   gate->image ? "a run's figures are of all images" : reason)) &&
           (gate->requirement <= REQUIRE_SAMPLES || forbid(reader, item, "image", reason)) &&
           (gate->requirement == REQUIRE_SAMPLES || gate->requirement == REQUIRE_CALL_GRAPH ||
            forbid(reader, item, "event", reason));
}

static bool check_bounds(const struct reader *reader, const cJSON *item, const struct gate *gate) {
    const struct bound *bounds = gate->bounds;
    bool has_bound = false;
    for (size_t kind = 0; kind < BOUND_COUNT; kind++) {
        has_bound |= bounds[kind].is_set;
        if (kind < BOUND_RELATIVE_INCREASE && metric_is_proportion(gate->metric) &&
            bounds[kind].limit > 100)
            return mistake(reader, view_member(item, bound_keys[kind]),
                           "expected a percentage, from 0 to 100");
        if (kind > BOUND_MAX && gate->is_on_patch &&
            !forbid(reader, item, bound_keys[kind], "a patch has no baseline"))
            return false;
    }
    if (bounds[BOUND_MAX].is_set && bounds[BOUND_MIN].limit > bounds[BOUND_MAX].limit)
        return mistake(reader, view_member(item, "min"), "is above \"max\", so nothing could pass");
    return has_bound ||
           mistake(reader, item, "has no limit; add min, max, max_increase or max_decrease");
}

static bool forbid_code(const struct reader *reader, const cJSON *item, const char *reason) {
    return forbid(reader, item, "image", reason) && forbid(reader, item, "file", reason) &&
           forbid(reader, item, "function", reason);
}

static bool forbid_data(const struct reader *reader, const cJSON *item, const char *reason) {
    return forbid(reader, item, "type", reason) && forbid(reader, item, "field", reason);
}

static bool check_selection(const struct reader *reader, const cJSON *item,
                            const struct gate *gate) {
    const struct metric *metric = gate->metric;
    const char *whole = gate->is_on_patch
                            ? intern_format("diff_%s is of the whole patch", metric->name)
                            : "a run's figures are of all its code and data";
    if ((gate->is_on_patch && !forbid(reader, item, "run", whole)) ||
        ((gate->is_on_patch || gate->run) &&
         !(forbid_code(reader, item, whole) && forbid_data(reader, item, whole))) ||
        ((metric->fields.type != RECORD_SPE_INSTRUCTION ||
          metric->fields.part == metrics[METRIC_BRANCH_MISS].fields.part) &&
         !forbid_data(reader, item,
                      "goes only with SPE's metrics of loads and stores, such as l1d_misses")) ||
        ((gate->type || gate->field) &&
         !forbid_code(reader, item, "a type's figures are of all code")))
        return false;
    if (metric == &metrics[METRIC_CALLS] && !gate->function && !gate->run)
        return mistake(reader, item,
                       "calls are counted by function or run; add \"function\" or \"run\"");
    if (metric == &metrics[METRIC_SHARE] && gate_level(gate) == LEVEL_TOTAL)
        return mistake(
            reader, item,
            "the whole run's share is always 100%; add \"image\", \"file\" or \"function\"");
    return (!metric->source ||
            forbid(reader, item, "event",
                   "goes only with sample_share, time, cycles and event_count")) &&
           (!gate->file || gate->function ||
            forbid(reader, item, "image", "a file's figures are of all images"));
}

static bool parse_gate(const struct reader *reader, const cJSON *item, struct gate *gate) {
    if (!cJSON_IsObject(item))
        return mistake(reader, item,
                       "expected an object, such as {\"metric\": \"lines\", \"min\": 80}");
    for (const cJSON *member = item->child; member; member = member->next)
        if (is_repeated(item, member) ? !mistake(reader, member, "is given twice; remove one")
                                      : !parse_member(reader, member, gate))
            return false;
    if (gate->requirement)
        return check_requirement(reader, item, gate);
    if (!gate->metric)
        return mistake(reader, item, "needs \"metric\" or \"require\"");
    return check_bounds(reader, item, gate) && check_selection(reader, item, gate);
}

static bool parse_gates(struct reader *reader, struct gates *gates) {
    const cJSON *root = reader->root, *list = view_member(root, "gates");
    for (const cJSON *member = cJSON_IsObject(root) ? root->child : NULL; member;
         member = member->next) {
        if (is_repeated(root, member))
            return mistake(reader, member, "is given twice; remove one");
        if (member != list && !string_equals(member->string, "comment"))
            return mistake(reader, member, "unknown key; the file holds {\"gates\": [...]}");
    }
    if (!list || !cJSON_IsArray(list) || !list->child)
        return mistake(reader, list ? list : root,
                       "expected {\"gates\": [...]} with at least one gate");
    for (const cJSON *item = list->child; item; item = item->next) {
        reader->gate++;
        vec_push(gates, (struct gate){0});
        if (!parse_gate(reader, item, vec_last(gates)))
            return false;
    }
    return true;
}

static bool read_text(const char *path, struct text *text, struct error *error) {
    return text_file_read(text, path, LARGEST_FILE) ||
           fail(error, "%s: cannot read the gates: %s; check the path", path,
                errno == EFBIG ? "the file is too large" : strerror(errno));
}

static bool parse_text(struct gates *gates, const char *path, struct text *text,
                       struct error *error) {
    const char *json = text_string(text), *end = strchr(json, '\0');
    cJSON *root = end == json + text->size ? cJSON_ParseWithOpts(json, &end, true) : NULL;
    if (!root)
        return fail(error,
                    "%s:%zu: not valid JSON; look there, and just before, for a missing or extra "
                    "comma, quote or bracket, or a comment",
                    path, line_at(json, end));
    bool ok = parse_gates(&(struct reader){path, json, root, .error = error}, gates);
    cJSON_Delete(root);
    return ok;
}

bool gates_read(struct gates *gates, const struct options *options, struct error *error) {
    if (options->fail_under_lines.is_set)
        vec_push(gates,
                 (struct gate){"fail-under-lines", &metrics[METRIC_LINES],
                               .bounds[BOUND_MIN] = {true, options->fail_under_lines.value}});
    bool ok = true;
    vec_each (path, &options->gates) {
        struct text text = {0};
        ok = ok && read_text(*path, &text, error) && parse_text(gates, *path, &text, error);
        text_free(&text);
    }
    return ok;
}
