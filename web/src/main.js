import { parseReport } from "./data.js";
import { showPage } from "./page.js";

showPage(parseReport(document.getElementById("report-data")?.textContent ?? ""));
