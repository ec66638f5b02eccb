// Where each device's time went, why it was idle, and the critical path.
import { el } from "./dom.js";
import { counted, formatShare, formatTime } from "./format.js";
import { addTarget } from "./links.js";
import { breakdown, card, notesOf } from "./parts.js";

/** @import {Row, Table, Tables} from "./data.js" */

/** These four add up to the span. @param {Row} row Of a device or a rank. */
export function spanPortions(row) {
  return [
    { label: "Compute", time: row.compute_ns, look: "compute" },
    { label: "Exposed communication", time: row.exposed_communication_ns, look: "communication" },
    { label: "Exposed memory", time: row.exposed_memory_ns, look: "memory" },
    { label: "Idle", time: row.idle_ns, look: "idle" },
  ];
}

/** @param {Row} row @param {string} detail */
function deviceHeading(row, detail) {
  return [el("b", {}, `Device ${row.device}`), row.name, el("small", {}, detail)];
}

/** @param {Table | null} table @param {string} title @param {(row: Row) => HTMLElement | null} draw @param {...(Table | null)} noted */
function breakdownCard(table, title, draw, ...noted) {
  const bars = table?.rows.map(draw) ?? [];
  if (!table || !bars.some(Boolean)) return null;
  const element = card(title, bars, notesOf(table, ...noted));
  addTarget(table.key, (row) => bars[Number(row)] ?? element);
  return element;
}

/** @param {Tables} tables */
export function devicesCard(tables) {
  return breakdownCard(tables.get("summary", "devices"), "Where the time went", (row) => {
    const figures = [`span ${formatTime(row.span_ns)}`, `busy ${formatTime(row.busy_ns)}`];
    if (row.communication_ns)
      figures.push(
        `communication ${formatTime(row.communication_ns)}, ${formatShare(row.overlap_share)} of it overlapped`,
      );
    return breakdown(deviceHeading(row, figures.join(" · ")), spanPortions(row));
  });
}

/** @param {Tables} tables */
export function idleCard(tables) {
  const launches = tables.get("idle", "launches");
  const latency = launches?.rows[0].median_latency_ns ?? null;
  const element = breakdownCard(
    tables.get("idle", "idle"),
    "Why it was idle",
    (row) =>
      breakdown(
        deviceHeading({ device: row.device }, `idle ${formatTime(row.idle_ns)} in ${counted(row.gaps, "gap")}`),
        [
          { label: "Before launch", time: row.host_ns, look: "host" },
          { label: "In launch call", time: row.call_ns, look: "call" },
          { label: "Queued", time: row.queued_ns, look: "queued" },
          { label: "Unknown", time: row.unknown_ns, look: "idle" },
        ],
      ),
    launches,
  );
  if (latency !== null)
    element?.append(el("p", { class: "note" }, `The median launch took ${formatTime(latency)} to start.`));
  return element;
}

/** @param {Tables} tables */
export function pathCard(tables) {
  const parts = tables.get("critical-path", "parts");
  const path = tables.get("critical-path", "path");
  if (!parts || !path) return null;
  const { span_ns, activities, streams } = path.rows[0];
  const detail = `${counted(activities, "activity", "activities")} on ${counted(streams, "stream")}`;
  const bar = breakdown(
    [el("b", {}, formatTime(span_ns)), el("small", {}, detail)],
    parts.rows.map(({ part, time_ns }) => ({
      label: part === "gap" ? "Gaps" : part[0].toUpperCase() + part.slice(1),
      time: time_ns,
      look: part === "gap" ? "idle" : part,
    })),
  );
  for (const { key } of [parts, path]) addTarget(key, () => bar);
  return bar && card("Critical path", bar, notesOf(parts, path));
}
