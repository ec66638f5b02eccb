-- Every column of a timeline, by each way of finding rows.
SELECT max(length(json_array(id, track, name, category, kind, duration_ns, self_ns, parent, event, args, shapes)))
FROM slices WHERE start_ns < (SELECT start_ns + 2000 FROM inputs)
UNION ALL
SELECT max(length(json_array(w.device, w.stream, w.work, w.operator, w.step, w.args, w.shapes, a.name, a.self_ns)))
FROM (SELECT id FROM slices LIMIT 50) AS s JOIN device_work AS w USING (id) LEFT JOIN ancestors(w.launch) AS a
UNION ALL SELECT count(*) FROM device_work WHERE start_ns > 0 GROUP BY name, stream
UNION ALL SELECT max(length(json_array(pid, tid, process_name, thread_name))) FROM tracks
UNION ALL SELECT max(length(json_array(name, series))) FROM counters
UNION ALL SELECT max(length(json_array(kind, action, event, stack))) FROM allocations
UNION ALL SELECT max(length(json)) FROM (SELECT json FROM events LIMIT 1000)
UNION ALL SELECT max(length(json)) FROM members
