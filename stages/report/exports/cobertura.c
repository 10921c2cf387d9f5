#include "stages/report/exports/exports.h"

const struct exporter cobertura_exporter = {0};
