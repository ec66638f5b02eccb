// The frame of the page: its heading, its contents, and which trace of each kind is shown.
import { aboutSection, describeInput } from "./about.js";
import { comparisonSections } from "./comparison.js";
import { fileName, inputLabel } from "./data.js";
import { button, el, refill } from "./dom.js";
import { findingsSection } from "./findings.js";
import { counted } from "./format.js";
import { kernelSections } from "./kernel.js";
import { followLinks, link } from "./links.js";
import { timelineSections } from "./timeline.js";

/** @import {Input, Report} from "./data.js" */

/** @param {Report} report */
function titleOf({ title, inputs, inputCount }) {
  const [first, second] = inputs.map(({ path }) => fileName(path));
  if (title || inputCount === 1) return title || first;
  return inputs[0].role
    ? `${first} → ${second}`
    : `${first} and ${inputCount === 2 ? second : `${inputCount - 1} more`}`;
}

function themeButton() {
  return button(
    "Light or dark",
    () => {
      const root = document.documentElement;
      const isDark = root.dataset.theme
        ? root.dataset.theme === "dark"
        : matchMedia("(prefers-color-scheme: dark)").matches;
      root.dataset.theme = isDark ? "light" : "dark";
    },
    { class: "theme" },
  );
}

/** @param {Report} report */
function pageHeader(report) {
  const warnings = report.inputs.flatMap((input) => input.warnings).length;
  return el(
    "header",
    {},
    el("h1", {}, titleOf(report)),
    el(
      "p",
      {},
      report.inputCount === 1 ? describeInput(report.inputs[0]) : counted(report.inputCount, "trace"),
      ` · ${report.findingCount ? counted(report.findingCount, "finding") : "no findings"}`,
      warnings > 0 && [" · ", link("about", null, `${counted(warnings, "warning")} about the input`)],
    ),
  );
}

/** Shows one input of a kind at a time, and builds its sections when it is first chosen. */
class Shelf {
  /** @param {Report} report @param {Input["kind"]} kind @param {() => void} onChange */
  constructor(report, kind, onChange) {
    this.report = report;
    this.onChange = onChange;
    this.title = kind === "timeline" ? "Timeline" : "Instructions";
    this.build = kind === "timeline" ? timelineSections : kernelSections;
    this.inputs = report.inputs.filter((input) => input.detailed && input.kind === kind);
    /** @type {Map<Input, HTMLElement>} */
    this.built = new Map();
    this.chooser = el(
      "select",
      {},
      this.inputs.map(({ index }) => el("option", { value: index }, inputLabel(report, index))),
    );
    this.chooser.addEventListener("change", () => this.show(Number(this.chooser.value)));
    this.holder = el("div");
    const name = this.inputs.length > 1 ? this.chooser : el("b", {}, this.chooser.textContent);
    this.element = el(
      "div",
      { "data-group": report.inputCount > 1 ? this.title : null },
      report.inputCount > 1 && this.inputs.length > 0 && el("label", { class: "shelf" }, this.title, name),
      this.holder,
    );
  }

  /** @param {number} index */
  show(index) {
    const input = this.inputs.find((each) => each.index === index);
    if (!input || this.built.get(input)?.isConnected) return;
    const sections = this.built.get(input) ?? el("div", {}, this.build(this.report, input));
    this.built.set(input, sections);
    this.chooser.value = String(index);
    refill(this.holder, sections);
    this.onChange();
  }
}

/** @param {HTMLElement} main */
function contentsOf(main) {
  return [...main.children].flatMap((group) => {
    const items = [...group.querySelectorAll("section")].map((each) =>
      link(each.id, null, each.firstChild?.textContent),
    );
    const title = group.getAttribute("data-group");
    return items.length ? [el("div", {}, title && el("span", {}, title), items)] : [];
  });
}

/** @param {HTMLElement} main @param {HTMLElement} contents */
function markCurrent(main, contents) {
  const current = [...main.querySelectorAll("section")].findLast(
    (each, at) => !at || each.getBoundingClientRect().top < 120,
  );
  for (const item of contents.querySelectorAll("a"))
    item.setAttribute("aria-current", String(item.hash === `#${current?.id}`));
}

/** @param {Report} report */
export function showPage(report) {
  const main = el("main");
  const contents = el("div", { class: "contents" });
  const update = () => {
    refill(contents, contentsOf(main));
    markCurrent(main, contents);
  };
  const shelves = [new Shelf(report, "timeline", update), new Shelf(report, "instructions", update)];
  refill(
    main,
    pageHeader(report),
    el("div", {}, findingsSection(report), comparisonSections(report)),
    shelves.map(({ element }) => element),
    el("div", {}, aboutSection(report)),
  );
  document.title = `${titleOf(report)} · warpsight`;
  document.body.append(
    el("nav", { "aria-label": "Contents" }, el("b", { class: "brand" }, "warpsight"), contents, themeButton()),
    main,
  );
  for (const shelf of shelves) shelf.show(shelf.inputs[0]?.index);
  update();
  addEventListener("scroll", () => markCurrent(main, contents), { passive: true });
  followLinks((input) => {
    for (const shelf of shelves) shelf.show(input);
  });
}
