// Building elements and formatting numbers. Text from the profile only ever enters the page as text
// nodes and attribute values, never as markup.

/** @typedef {Record<string, string | number | boolean>} Attributes */

/**
 * @template {Element} T
 * @param {T} node
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} selector */
function one(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/** @param {string} text @param {() => void} action @param {Attributes} attributes */
function button(text, action, attributes = {}) {
  const node = html("button", { type: "button", ...attributes }, text);
  node.addEventListener("click", action);
  return node;
}

/** @param {string} text */
function muted(text) {
  return html("span", { class: "muted" }, text);
}

/** @param {number} share @param {number} series */
function meter(share, series = 0) {
  const bar = html("span", { class: `series${series}`, style: `width:${100 * share}%` });
  return html("span", { class: "meter", "aria-hidden": true }, bar);
}

const withCommas = new Intl.NumberFormat("en").format;
const roughly = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 })
  .format;

/** @param {number} part @param {number} whole */
function ratio(part, whole) {
  return whole === 0 ? 0 : part / whole;
}

/** @param {number} share */
function percent(share, digits = 1) {
  return `${(100 * share).toFixed(digits)}%`;
}

/** @param {number} bytes */
function humanSize(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const unit = clamp(Math.floor(Math.log2(bytes) / 10), 0, units.length - 1);
  return `${Number((bytes / 1024 ** unit).toFixed(1))} ${units[unit]}`;
}

/** @param {string} path */
function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** @param {Run} run @param {number} offset */
function addressOf(run, offset) {
  return `0x${(BigInt(run.base) + BigInt(offset)).toString(16)}`;
}

/** @param {number} value @param {number} low @param {number} high */
function clamp(value, low, high) {
  return Math.max(low, Math.min(value, high));
}

/** @template T @param {Iterable<T>} items @param {(item: T) => number} valueOf */
function highest(items, valueOf) {
  let result = 0;
  for (const item of items) result = Math.max(result, valueOf(item));
  return result;
}

/** @template T @param {T[]} items @param {(item: T) => number} valueOf */
function sum(items, valueOf) {
  return items.reduce((total, item) => total + valueOf(item), 0);
}

/**
 * How many items at the start of a sorted list pass the test.
 * @template T @param {T[]} items @param {(item: T) => boolean} isBefore
 */
function partitionPoint(items, isBefore) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isBefore(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Scrolls a pane, and never the page, until it shows a node. @param {Element} pane @param {Element} node */
function reveal(pane, node) {
  const [outer, inner] = [pane.getBoundingClientRect(), node.getBoundingClientRect()];
  if (inner.top >= outer.top && inner.bottom <= outer.bottom - 40) return;
  pane.scrollTop += inner.top - outer.top - outer.height / 3;
}
