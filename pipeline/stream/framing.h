/* What the stream's reader and writer agree on. */
#ifndef TRACEMILL_STREAM_FRAMING_H
#define TRACEMILL_STREAM_FRAMING_H

/* The magic number, then the version in one byte. */
#define STREAM_MAGIC "\x89TMR\r\n\x1a"

enum { STREAM_MAGIC_SIZE = 7, STREAM_HEADER_SIZE = 8, STREAM_VERSION = 1 };

enum frame_type {
    FRAME_STRING = 1, /* the next string; they are numbered from 1, and 0 is the empty one */
    FRAME_END = 2,    /* XXH3-64 of every byte before this record */
    FRAME_ABORT = 3,  /* the writer failed, and has told the user why */
};

#endif
