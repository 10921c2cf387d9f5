#include "stages/report/report.h"

const struct topic call_graph_topic = {"call_graph"};
