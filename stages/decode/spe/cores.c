#include "stages/decode/spe/cores.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/text.h"

#include <inttypes.h>

/* MIDR_EL1, Arm DDI 0487. */
enum {
    MIDR_IMPLEMENTER_SHIFT = 24,
    MIDR_IMPLEMENTER_MASK = 0xff,
    MIDR_PARTNUM_SHIFT = 4,
    MIDR_PARTNUM_MASK = 0xfff,
};

enum implementer {
    IMPLEMENTER_ARM = 0x41,
    IMPLEMENTER_HISILICON = 0x48,
    IMPLEMENTER_NVIDIA = 0x4e,
    IMPLEMENTER_MICROSOFT = 0x6d,
    IMPLEMENTER_AMPERE = 0xc0,
};

static const struct data_source common[SOURCE_CODES] = {
    [0] = {"L1D"},
    [8] = {"L2"},
    [9] = {"peer core", true},
    [10] = {"local cluster", true},
    [11] = {"system cache"},
    [12] = {"peer cluster", true},
    [13] = {"remote chip", true},
    [14] = {"DRAM"},
};

static const struct data_source ampere_one[SOURCE_CODES] = {
    [0] = {"on-chip cache or device", true},
    [3] = {"system cache"},
    [5] = {"remote chip", true},
    [7] = {"DRAM"},
    [8] = {"L1D"},
    [9] = {"L2"},
};

static const struct data_source hisilicon[SOURCE_CODES] = {
    [0] = {"peer core", true},
    [1] = {"peer core, modified", true},
    [2] = {"L3"},
    [3] = {"L3, modified", true},
    [4] = {"peer cluster", true},
    [5] = {"peer cluster, modified", true},
    [6] = {"remote chip", true},
    [7] = {"remote chip, modified", true},
    [8] = {"DRAM"},
    [9] = {"remote DRAM"},
    [13] = {"uncached or device"},
    [16] = {"L2"},
    [17] = {"L2, modified", true},
    [18] = {"L1D"},
};

static const struct model {
    uint16_t implementer, part;
    const char *name;
    const struct data_source *sources; /* NULL where the codes are not known */
} models[] = {
    {IMPLEMENTER_ARM, 0xd0c, "Neoverse N1", common},
    {IMPLEMENTER_ARM, 0xd40, "Neoverse V1", common},
    {IMPLEMENTER_ARM, 0xd44, "Cortex-X1", common},
    {IMPLEMENTER_ARM, 0xd49, "Neoverse N2", common},
    {IMPLEMENTER_ARM, 0xd4b, "Cortex-A78C", common},
    {IMPLEMENTER_ARM, 0xd4c, "Cortex-X1C", common},
    {IMPLEMENTER_ARM, 0xd4d, "Cortex-A715", common},
    {IMPLEMENTER_ARM, 0xd4e, "Cortex-X3", common},
    {IMPLEMENTER_ARM, 0xd4f, "Neoverse V2", common},
    {IMPLEMENTER_ARM, 0xd81, "Cortex-A720", common},
    {IMPLEMENTER_ARM, 0xd82, "Cortex-X4", common},
    {IMPLEMENTER_ARM, 0xd83, "Neoverse V3AE", common},
    {IMPLEMENTER_ARM, 0xd84, "Neoverse V3", common},
    {IMPLEMENTER_ARM, 0xd85, "Cortex-X925", common},
    {IMPLEMENTER_ARM, 0xd87, "Cortex-A725", common},
    {IMPLEMENTER_ARM, 0xd89, "Cortex-A720AE", common},
    {IMPLEMENTER_ARM, 0xd8e, "Neoverse N3"},
    {IMPLEMENTER_HISILICON, 0xd06, "HiSilicon HIP12", hisilicon},
    {IMPLEMENTER_NVIDIA, 0x010, "NVIDIA Olympus", common},
    {IMPLEMENTER_MICROSOFT, 0xd49, "Cobalt 100"},
    {IMPLEMENTER_AMPERE, 0xac3, "AmpereOne AC03"},
    {IMPLEMENTER_AMPERE, 0xac4, "AmpereOne", ampere_one},
};

static struct data_source raw_source(uint64_t code) {
    return (struct data_source){intern_format("code 0x%" PRIx64, code)};
}

void core_init(struct core *core, uint64_t midr) {
    struct model found = {0};
    for (const struct model *model = models; model < models + COUNT_OF(models); model++)
        if (model->implementer == (midr >> MIDR_IMPLEMENTER_SHIFT & MIDR_IMPLEMENTER_MASK) &&
            model->part == (midr >> MIDR_PARTNUM_SHIFT & MIDR_PARTNUM_MASK))
            found = *model;
    *core = (struct core){midr, intern(found.name)};
    for (size_t code = 0; code < SOURCE_CODES; code++) {
        struct data_source source = found.sources ? found.sources[code] : (struct data_source){0};
        core->sources[code] = source.name
                                  ? (struct data_source){intern(source.name), source.is_peer, true}
                                  : raw_source(code);
    }
}

struct data_source core_source(const struct core *core, uint64_t code) {
    return code < SOURCE_CODES ? core->sources[code] : raw_source(code);
}

bool core_knows_source(const char *name) {
    for (const struct model *model = models; model < models + COUNT_OF(models); model++)
        for (size_t code = 0; model->sources && code < SOURCE_CODES; code++)
            if (model->sources[code].name && string_equals(model->sources[code].name, name))
                return true;
    return false;
}
