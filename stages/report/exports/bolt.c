#include "stages/report/exports/exports.h"

const struct exporter bolt_exporter = {0};
