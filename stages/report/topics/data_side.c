#include "stages/report/report.h"

const struct topic data_side_topic = {"data_side"};
