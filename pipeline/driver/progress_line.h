/* Draws progress on standard error until `descriptor` closes, then wipes it. */
#ifndef TRACEMILL_DRIVER_PROGRESS_LINE_H
#define TRACEMILL_DRIVER_PROGRESS_LINE_H

void progress_line_show(int descriptor);

#endif
