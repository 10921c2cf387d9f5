#include "stages/report/exports/exports.h"

const struct exporter disasm_exporter = {0};
