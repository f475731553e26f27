/* The start of a fat binary: a header, then an entry before each image. */
#ifndef TESTS_DRIVER_FATBIN_H
#define TESTS_DRIVER_FATBIN_H

#include <stdint.h>

#define FATBIN_MAGIC 0xba55ed50u

enum { FATBIN_PTX = 1, FATBIN_MACHINE_CODE = 2, FATBIN_ALIGNMENT = 8 };

typedef struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t body_bytes;
} fatbin_header;

typedef struct fatbin_entry {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t body_bytes;
    uint32_t unused[3];
    int32_t architecture;
} fatbin_entry;

#endif
