#include "stages/report/report.h"

const struct topic runs_topic = {"runs"};
