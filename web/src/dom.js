// Building elements. Strings only ever become text nodes, so a name from a trace cannot become markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | null>} Attributes */

/** @param {(Child | Child[])[]} children */
export function present(children) {
  return /** @type {(Node | string)[]} */ (children.flat().filter(Boolean));
}

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {(Child | Child[])[]} children */
function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (value !== null) element.setAttribute(name, String(value));
  for (const child of present(children)) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {...(Child | Child[])} children
 */
export function el(tag, attributes = {}, ...children) {
  return dress(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {...(Child | Child[])} children
 */
export function svg(tag, attributes = {}, ...children) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {Element} element @param {...(Child | Child[])} children */
export function refill(element, ...children) {
  element.replaceChildren();
  dress(element, {}, children);
}

/** @param {Child | Child[]} label @param {() => void} action @param {Attributes} attributes */
export function button(label, action, attributes = {}) {
  const element = el("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", action);
  return element;
}

/** Buttons of which one is pressed, at first the first. @param {string} label @param {string[]} names @param {(index: number) => void} choose */
export function choiceButtons(label, names, choose) {
  const buttons = names.map((name, index) =>
    button(
      name,
      () => {
        for (const other of buttons) other.setAttribute("aria-pressed", String(other === buttons[index]));
        choose(index);
      },
      { "aria-pressed": String(!index) },
    ),
  );
  return el("div", { class: "choices", role: "group", "aria-label": label }, buttons);
}

/** @param {string} label @param {(words: string) => void} search Gets the words in lower case. */
export function searchBox(label, search) {
  const input = el("input", { type: "search", placeholder: label, "aria-label": label, spellcheck: "false" });
  input.addEventListener("input", () => search(input.value.trim().toLowerCase()));
  return input;
}

/** Our own sentences put commands between backticks. @param {string} words */
export function prose(words) {
  return words.split(/`([^`]+)`/).map((part, at) => (at % 2 ? el("code", {}, part) : part));
}

/** @param {number} share */
export function percent(share) {
  return `${(Math.min(Math.max(share || 0, 0), 1) * 100).toFixed(3)}%`;
}

/** Calls `draw` once the element has a width, and whenever that changes. @param {Element} element @param {(width: number) => void} draw */
export function onWidth(element, draw) {
  let drawn = 0;
  new ResizeObserver(() => {
    if (!element.clientWidth || element.clientWidth === drawn) return;
    drawn = element.clientWidth;
    requestAnimationFrame(() => draw(drawn));
  }).observe(element);
}
