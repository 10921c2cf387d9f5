#include "stages/report/exports/exports.h"

const struct exporter autofdo_exporter = {0};
