// The path between a timeline and the instruction traces of another run.
import { inputLabel, keyOf, Tables } from "./data.js";
import { el } from "./dom.js";
import { formatCount, formatTime } from "./format.js";
import { link } from "./links.js";
import { windowLink } from "./overview.js";
import { card } from "./parts.js";

/** @import {Report, Row} from "./data.js" */

/** @param {Row} row Of "traced_launches". */
function isMatched({ match }) {
  return match === "exact" || match === "by_name";
}

/** From a kernel of a timeline to its first traced launch. @param {Report} report @param {Tables} tables @param {string} name */
export function instructionsLink(report, tables, name) {
  const row = tables
    .rows("join", "traced_launches")
    .find(
      (each) =>
        each.name === name &&
        isMatched(each) &&
        report.inputs.some(({ index, detailed }) => detailed && index === each.input),
    );
  if (!row) return null;
  const element = link(keyOf(row.input, "top"), null, "SASS");
  element.className = "chip";
  element.title = `The instructions of this kernel, from ${inputLabel(report, row.input)}`;
  return element;
}

/** @param {Report} report @param {Tables} tables @param {Row} row */
function originOf(report, tables, row) {
  const timeline = inputLabel(report, tables.input);
  if (row.match === "other_shape")
    return el("p", {}, `${timeline} runs this kernel, but never with this grid and block.`);
  const alike = `with this name${row.match === "exact" ? ", grid and block" : ""}`;
  if (row.match === "too_few")
    return el(
      "p",
      {},
      `This is traced launch ${row.order} of its kind, but ${timeline} has only ${formatCount(row.launches)}.`,
    );
  const kernel = tables.get("summary", "kernels");
  const kernelRow = kernel?.rows.find(({ name }) => name === row.name);
  /** @type {string[]} */
  const frames = row.frames?.split(" < ").reverse() ?? [];
  return el(
    "div",
    { class: "origin" },
    el(
      "p",
      {},
      `Launch ${row.order} of ${formatCount(row.launches)} ${alike} in ${timeline}. It took ${formatTime(row.duration_ns)}`,
      row.start_ns !== null && [
        ", ",
        windowLink(tables.input, row.start_ns, row.duration_ns, `at ${formatTime(row.start_ns)}`),
      ],
      ".",
      row.match === "by_name" && " One of the traces lacks the grid, so that was not compared.",
    ),
    el(
      "ol",
      { class: "callers" },
      frames.map((frame) => el("li", {}, frame)),
      kernel && kernelRow && el("li", {}, link(kernel.key, kernelRow.rowIndex, kernelRow.short_name)),
    ),
  );
}

/** Where the launches of an instruction trace came from. @param {Report} report @param {number} input */
export function originCard(report, input) {
  const timelines = report.inputs.filter(({ kind, detailed }) => kind === "timeline" && detailed);
  const origins = timelines
    .map(({ index }) => new Tables(report, index))
    .map((tables) =>
      tables
        .rows("join", "traced_launches")
        .filter((row) => row.input === input)
        .map((row) => originOf(report, tables, row)),
    )
    .find((found) => found.length);
  if (!timelines.length) return null;
  return card(
    "In the timeline",
    origins?.slice(0, 5) ?? el("p", {}, "No timeline here runs a kernel of this name."),
    origins &&
      origins.length > 5 &&
      el("p", { class: "note" }, `These are the first 5 of ${formatCount(origins.length)} launches.`),
  );
}
