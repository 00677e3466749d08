// Helpers for both pages. Text enters the page only as text nodes, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const pageStyle = getComputedStyle(document.body);
const colour = (name) => pageStyle.getPropertyValue(`--${name}`).trim();
const known = (value) => value !== null && value !== undefined;

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (known(value)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const plain = (value, digits = 3) => value.toLocaleString("en", { maximumSignificantDigits: digits });
const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** 0.05 W becomes "50 mW". */
function prefixed(value, unit, digits = 3) {
  const steps = value ? Math.max(-3, Math.min(3, Math.floor(Math.log10(Math.abs(value)) / 3))) : 0;
  return `${plain(value / 1000 ** steps, digits)} ${["n", "µ", "m", "", "k", "M", "G"][steps + 3]}${unit}`;
}

function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) if (known(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return [low, high];
}

/** A step of 1, 2 or 5 times a power of ten that cuts `span` into at most about `count` parts. */
function niceStep(span, count) {
  const power = 10 ** Math.floor(Math.log10(span / count));
  return power * [1, 2, 5, 10].find((factor) => factor * power * count >= span * 0.999);
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, at) => (first + at) * step + 0);
}
