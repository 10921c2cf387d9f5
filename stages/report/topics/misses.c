#include "stages/report/report.h"

const struct topic misses_topic = {"misses"};
