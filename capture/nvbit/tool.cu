// NVBit's own device code, which every tool must hold exactly once.
#include "nvbit_tool.h"
