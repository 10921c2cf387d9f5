#include "stages/report/report.h"

const struct topic untested_topic = {"untested"};
