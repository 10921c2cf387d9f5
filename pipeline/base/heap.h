#ifndef TRACEMILL_BASE_HEAP_H
#define TRACEMILL_BASE_HEAP_H

/* Asks for the start of the heap in huge pages, and has malloc() use freed memory again. A short
 * run otherwise spends a third of its time on page faults. Call once, first thing in main(). */
void heap_prefer_huge_pages(void);
/* Left to itself, glibc keeps ever larger freed blocks, such as those of a table that grew. */
void heap_return_large_blocks(void);

#endif
