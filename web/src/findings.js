// Findings, the worst first, each with a link to its evidence.
import { ALL_INPUTS, inputLabel, keyOf, Tables } from "./data.js";
import { button, el, prose } from "./dom.js";
import { capitalized, counted, formatCount, formatShare, formatTime } from "./format.js";
import { link } from "./links.js";
import { meter, section } from "./parts.js";

/** @import {Finding, Report, Row, Sheet} from "./data.js" */

const SEVERITIES = ["error", "warning", "info"];
const FINDINGS_AT_FIRST = 6;

/**
 * A row of "stakes" only repeats its finding, so these lead to what it was worked out from.
 * @type {Record<string, [analysis: string, table: string, column?: string]>}
 */
const BEHIND_STAKE = {
  "host-bound": ["idle", "idle", "device"],
  "long-gap": ["idle", "gaps", "device"],
  "unexplained-idle": ["idle", "gaps", "device"],
  "launch-gaps": ["idle", "idle", "device"],
  "slow-launch": ["idle", "gaps", "device"],
  "copy-bound": ["summary", "devices", "device"],
  "small-collectives": ["summary", "devices", "device"],
  "tiny-kernels": ["summary", "kernels"],
  "blocking-sync": ["idle", "gaps", "device"],
  "pageable-copies": ["summary", "devices", "device"],
  "exposed-communication": ["summary", "devices", "device"],
  "slow-step": ["summary", "steps", "step"],
};

/** @param {Tables} tables @param {Sheet} sheet @param {Finding} finding @param {Row | undefined} stake */
function evidenceLink(tables, sheet, finding, stake) {
  const [analysis, name, column] = (stake &&
    (BEHIND_STAKE[finding.code] ?? (stake.device === null ? ["summary", "host_slices"] : ["idle", "idle_frames"]))) || [
    sheet.analysis,
    finding.table || (finding.code === "no-hang" ? "states" : ""),
  ];
  const table = tables.get(analysis, name);
  if (!table) return link(keyOf(sheet.input, "top"), null, "Show the trace");
  const row = stake ? table.rows.find((each) => column && each[column] === stake[column])?.rowIndex : finding.row;
  return link(table.key, row ?? null, "Show the evidence");
}

/** @param {Report} report @param {Sheet} sheet @param {Finding} finding */
function findingItem(report, sheet, finding) {
  const tables = new Tables(report, sheet.input);
  const stake = finding.table === "stakes" ? tables.rows(sheet.analysis, "stakes")[finding.row] : undefined;
  const namesInput = report.inputCount > 1 && sheet.input !== ALL_INPUTS;
  return el(
    "li",
    { class: `finding ${finding.severity}`, "data-code": finding.code },
    el(
      "div",
      { class: "finding-head" },
      el("span", { class: "severity" }, finding.severity),
      el("b", {}, capitalized(finding.code.replaceAll("-", " "))),
      namesInput && el("span", { class: "source" }, inputLabel(report, sheet.input)),
      stake &&
        el(
          "span",
          { class: "stake" },
          `${formatTime(stake.time_ns)} at stake, ${formatShare(stake.share)}`,
          meter(stake.share),
        ),
    ),
    el("p", {}, finding.message),
    el("p", { class: "advice" }, prose(finding.advice), " ", evidenceLink(tables, sheet, finding, stake)),
  );
}

/** @param {Report} report */
export function findingsSection(report) {
  const isDiff = report.sheets.some(({ analysis }) => analysis === "diff");
  /** In a diff, what changed matters more than what both runs suffer from. @param {{sheet: Sheet, finding: Finding}} each */
  const rank = ({ sheet, finding }) =>
    SEVERITIES.indexOf(finding.severity) * 2 - (sheet.input !== ALL_INPUTS ? 0 : isDiff ? 10 : 1);
  const items = report.sheets
    .flatMap((sheet) => sheet.findings.map((finding) => ({ sheet, finding })))
    .sort((a, b) => rank(a) - rank(b))
    .map(({ sheet, finding }) => findingItem(report, sheet, finding));
  if (!items.length) return null;
  const list = el("ol", { class: "findings" }, items);
  const later = items.slice(FINDINGS_AT_FIRST);
  for (const item of later) item.classList.add("later");
  const more = button(
    `Show ${formatCount(later.length)} more`,
    () => {
      for (const item of later) item.classList.remove("later");
      later[0].querySelector("a")?.focus();
      more.remove();
    },
    { class: "more" },
  );
  const missing = report.findingCount - items.length;
  return section(
    "findings",
    "Findings",
    list,
    later.length > 0 && more,
    missing > 0 && el("p", { class: "note" }, `${counted(missing, "more finding")} did not fit on the page.`),
  );
}
