/* For a libdwarf whose headers are not in a folder of that name; see make/libraries.mk. */
#include <libdwarf.h>
