// Figures as people read them. Times and sizes get three significant digits.
#pragma once

#include "base/buffer.h"

typedef struct Figure {
    char text[32];
} Figure;

Figure figure_count(int64_t count);       // 12,345
Figure figure_time(int64_t nanoseconds);  // 12.3 ms
Figure figure_bytes(int64_t bytes);       // 12.3 KiB
Figure figure_quantity(int64_t quantity); // 12.3 G
Figure figure_share(double share);        // 12.3%
