// CLP archives, unpacked by clp-s.
#pragma once

#include "warpsight/warpsight.h"

ws_unpack_fn unpack_archive;
