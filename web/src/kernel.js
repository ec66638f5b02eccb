// The sections about one instruction trace.
import { keyOf, Tables } from "./data.js";
import { originCard } from "./join.js";
import { facts, section } from "./parts.js";
import { tableCard } from "./table.js";

/** @import {Input, Report} from "./data.js" */

/** @param {Report} report @param {Input} input */
export function kernelSections(report, input) {
  const tables = new Tables(report, input.index);
  /** @param {string} name */
  const id = (name) => keyOf(input.index, name);
  return [
    section(
      id("top"),
      "Kernel",
      facts(tables.get("summary", "totals")),
      tableCard(tables.get("summary", "launches")),
      originCard(report, input.index),
    ),
    section(
      id("more"),
      "More",
      tables.rest().map((table) => tableCard(table)),
    ),
  ];
}
