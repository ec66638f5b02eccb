// The page of web/, before and after the place of its data. web/embed.cmake defines them.
#pragma once

extern const unsigned char PAGE_BEFORE_DATA[], PAGE_AFTER_DATA[];
