#include "stages/report/report.h"

const struct topic patches_topic = {"patches"};
