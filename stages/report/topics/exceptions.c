#include "stages/report/report.h"

const struct topic exceptions_topic = {"exceptions"};
