#include "stages/report/exports/exports.h"

const struct exporter spe_exporter = {0};
