// The SQLite file that `convert` writes. Its tables `events` and `members` hold the whole Chrome trace, and it is read
// back from those; the other tables are for people's queries.
#pragma once

#include "timeline/formats/readers.h"

// The file's application_id ("WpSt") and user_version.
enum { EVENT_DATABASE_ID = 0x57705374, EVENT_DATABASE_VERSION = 1 };

// As the text of a Chrome trace. The database must outlive the source.
Source *event_database_read(Reading *reading, ws_error *error);
