// Which row of the table `events` something is. Failures are as in store.h.
#pragma once

#include "sql/store.h"

Cell event_of_slice(Store *store, uint32_t slice);
Cell event_of_allocation(Store *store, uint32_t allocation);
