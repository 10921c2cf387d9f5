#include "pipeline/driver/dump.h"

#include "pipeline/base/file.h"
#include "pipeline/base/output_file.h"
#include "pipeline/base/text.h"
#include "pipeline/cli/stage.h"

#include <cjson/cJSON.h>
#include <errno.h>

enum { FLUSH_SIZE = 64 * 1024 };

struct dump {
    struct output_file file;
    struct text lines, value;
};

static cJSON *field_to_json(const struct field *field, const void *record, struct text *value) {
    value->size = 0;
    switch (field->kind) {
    case FIELD_NUMBER:
    case FIELD_SMALL:
        text_add_decimal(value, field_get(field, record));
        return cJSON_CreateRaw(text_string(value)); /* a double would round it */
    case FIELD_HEX:
        text_add_hex(value, *field_number(field, record));
        break;
    case FIELD_STRING:
        text_add_printable(value, *field_string(field, record));
        break;
    case FIELD_BYTES: {
        const struct bytes *bytes = field_bytes(field, record);
        for (size_t i = 0; i < bytes->size; i++) {
            text_add_char(value, "0123456789abcdef"[bytes->data[i] >> 4]);
            text_add_char(value, "0123456789abcdef"[bytes->data[i] & 15]);
        }
        break;
    }
    }
    return cJSON_CreateString(text_string(value));
}

static bool flush(struct dump *dump, struct error *error) {
    size_t size = dump->lines.size;
    dump->lines.size = 0;
    return file_write_all(dump->file.descriptor, dump->lines.data, size) ||
           fail(error, "%s: cannot write: %s; check the space there", dump->file.name,
                strerror(errno));
}

static bool dump_record(void *context, const struct record *record, struct error *error) {
    struct dump *dump = context;
    const struct record_layout *layout = record_layout(record->type);
    cJSON *object = cJSON_CreateObject();
    cJSON_AddStringToObject(object, "type", layout->name);
    for (size_t i = 0; i < layout->field_count; i++)
        cJSON_AddItemToObjectCS(object, layout->fields[i].name,
                                field_to_json(&layout->fields[i], &record->as, &dump->value));
    char *line = cJSON_PrintUnformatted(object);
    text_format(&dump->lines, "%s\n", line);
    cJSON_free(line);
    cJSON_Delete(object);
    return dump->lines.size < FLUSH_SIZE || flush(dump, error);
}

bool dump_streams(const struct options *options, struct error *error) {
    struct dump dump = {0};
    if (!output_file_open(&dump.file, options->output, error))
        return false;
    bool was_read = stage_read_inputs(options, dump_record, &dump, error);
    bool ok = flush(&dump, error) && was_read;
    text_free(&dump.lines);
    text_free(&dump.value);
    if (ok)
        return output_file_commit(&dump.file, error);
    output_file_discard(&dump.file);
    return false;
}
