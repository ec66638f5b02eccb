// Links within the page. One is "#KEY" or "#KEY@ARGUMENT", and its key begins with the input that it is about.
import { el } from "./dom.js";

/** @import {Child} from "./dom.js" */
/** @typedef {(argument: string) => HTMLElement | null} Target Makes the thing visible, and gives its element. */

/** @type {Map<string, Target>} */
const targets = new Map();

/** @param {string} key @param {Target} target */
export function addTarget(key, target) {
  targets.set(key, target);
}

/** @param {string} key @param {string | number | null} argument @param {...Child} children */
export function link(key, argument, ...children) {
  return el("a", { href: argument === null ? `#${key}` : `#${key}@${argument}` }, children);
}

/** @param {string} hash @param {(input: number) => void} showInput */
function follow(hash, showInput) {
  const [key, argument = ""] = hash.slice(1).split("@");
  showInput(Number.parseInt(key, 10));
  const element =
    targets.get(key)?.(argument) ?? document.getElementById(key) ?? document.getElementById(`${key.split("/")[0]}/top`);
  if (element) bringForward(element);
}

/** @param {HTMLElement} element */
export function bringForward(element) {
  for (const marked of document.querySelectorAll(".linked")) marked.classList.remove("linked");
  const isSection = element.tagName === "SECTION";
  if (!isSection) element.classList.add("linked");
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: isSection ? "start" : "center" });
}

/** @param {(input: number) => void} showInput */
export function followLinks(showInput) {
  addEventListener("hashchange", () => follow(location.hash, showInput));
  // A link to where the address already points fires no hashchange.
  addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("a")?.getAttribute("href") === location.hash)
      follow(location.hash, showInput);
  });
  if (location.hash) requestAnimationFrame(() => follow(location.hash, showInput));
}
