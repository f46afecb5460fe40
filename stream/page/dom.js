// Building elements. Strings only ever become text nodes, so no token can be read as markup.

const MAX_SHOWN = 200;
const INVISIBLE = /[\p{Cc}\p{Bidi_Control}\u200b\ufeff]/gu;

export const byId = (id) => document.getElementById(id);

/** Attributes named `--like-this` are set as CSS variables, which the page's policy allows. */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) node.style.setProperty(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replaces a node's children only if they differ, so that selections and screen readers rest. */
export function show(node, ...children) {
  const next = node.cloneNode(false);
  next.append(...children);
  if (!next.isEqualNode(node)) node.replaceChildren(...next.childNodes);
}

/** A token, isolated from the text around it, with its invisible characters spelled out. */
export function token(text) {
  if (text === "") return html("span", { class: "token special" }, "end");
  const visible = text
    .slice(0, MAX_SHOWN)
    .replace(INVISIBLE, (character) => `\\u{${character.codePointAt(0).toString(16)}}`);
  return html("bdi", { class: "token" }, visible);
}
