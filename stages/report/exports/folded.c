#include "stages/report/exports/exports.h"

const struct exporter folded_exporter = {0};
