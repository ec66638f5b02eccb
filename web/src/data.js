// The results, as src/report/data.c writes them.

/**
 * @typedef {"id" | "count" | "time" | "bytes" | "share" | "address" | "text" | "quantity"} CellType
 * @typedef {number | string | null} Value An address, or an integer beyond 2^53, is a string. Null is not available.
 * @typedef {{name: string, type: CellType, title: string, hints: number}} Column
 * @typedef {Record<string, any>} Row A value for each column, and its `rowIndex` in the table.
 * @typedef {{name: string, title: string, layout: string, total: number, columns: Column[], notes: string[],
 *     rows: Row[], key: string}} Table `total` counts the rows before any were cut, and links use `key`.
 * @typedef {{code: string, severity: "info" | "warning" | "error", message: string, advice: string, table: string,
 *     row: number}} Finding
 * @typedef {{analysis: string, input: number, tables: Table[], findings: Finding[]}} Sheet One result.
 * @typedef {{index: number, path: string, format: string, kind: "timeline" | "instructions", role: string,
 *     records: number, detailed: boolean, warnings: string[]}} Input
 * @typedef {{version: string, title: string, inputCount: number, findingCount: number, inputs: Input[],
 *     sheets: Sheet[], texts: string[], shortened: number, longestText: number}} Report
 */

/** As the input of a sheet: it is about all of them. */
export const ALL_INPUTS = -1;

/** Those COLUMN_* of src/result/result.h that the page heeds. */
export const HINT = { flexible: 1, bar: 4 };

/** @param {number} input @param {...string} names */
export function keyOf(input, ...names) {
  return [input === ALL_INPUTS ? "all" : input, ...names].join("/");
}

/** @param {string} json @returns {Report} */
export function parseReport(json) {
  /** @type {Report} */
  const report = JSON.parse(json);
  for (const sheet of report.sheets) {
    for (const table of sheet.tables) {
      table.key = keyOf(sheet.input, sheet.analysis, table.name);
      table.rows = table.rows.map((cells, rowIndex) => {
        /** @type {Row} */
        const row = { rowIndex };
        table.columns.forEach(({ name, type }, at) => {
          row[name] = type === "text" && cells[at] !== null ? report.texts[cells[at]] : cells[at];
        });
        return row;
      });
    }
  }
  return report;
}

/** The tables about one input. It remembers which have been asked for, so that the others can be shown too. */
export class Tables {
  /** @param {Report} report @param {number} input */
  constructor(report, input) {
    this.input = input;
    this.all = report.sheets.filter((sheet) => sheet.input === input).flatMap((sheet) => sheet.tables);
    /** @type {Set<Table>} */
    this.taken = new Set();
  }

  /** Null if it is absent or empty. @param {string} analysis @param {string} name */
  get(analysis, name) {
    const table = this.all.find(({ key }) => key === keyOf(this.input, analysis, name));
    if (table) this.taken.add(table);
    return table?.rows.length ? table : null;
  }

  /** @param {string} analysis @param {string} name */
  rows(analysis, name) {
    return this.get(analysis, name)?.rows ?? [];
  }

  rest() {
    return this.all.filter((table) => !this.taken.has(table) && !["hidden", "picture"].includes(table.layout));
  }
}

/** @param {string} path */
export function fileName(path) {
  return path === "-" ? "standard input" : path.slice(path.lastIndexOf("/") + 1);
}

/** The shortest name that tells an input from the others. @param {Report} report @param {number} index */
export function inputLabel(report, index) {
  const input = report.inputs.find((other) => other.index === index);
  if (!input) return "";
  const isShared = report.inputs.some((other) => other !== input && fileName(other.path) === fileName(input.path));
  return `${input.role ? `${input.role}: ` : ""}${isShared ? input.path : fileName(input.path)}`;
}
