#include "stages/report/exports/exports.h"

const struct exporter perfetto_exporter = {0};
