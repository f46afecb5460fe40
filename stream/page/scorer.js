// The box that scores what is typed, and offers what might come next.

import { ask, coalesced } from "./api.js";
import { bar } from "./bars.js";
import { byId, html, show, token } from "./dom.js";
import { plural } from "./format.js";

const SUGGESTIONS = 6;
const BITS_AT_FULL_COLOUR = 20;

const input = byId("text");
let model = { order: 1, n: 0 };

function scoredToken({ token: text, bits, count, expected }) {
  const seen = text === "" ? "The event ends" : count ? `Seen ${plural(count, "time")}` : "Never seen";
  return html(
    "li",
    {
      "--surprise": Math.min(1, (bits ?? Infinity) / BITS_AT_FULL_COLOUR),
      title: expected ? `${seen}; the model expected “${expected}”` : seen,
    },
    token(text),
    html("small", {}, bits?.toFixed(1) ?? "∞"),
  );
}

function describe({ bits, unseen, flagged }) {
  const verdict = flagged ? " The model would flag this event." : "";
  return `${bits?.toFixed(1) ?? "Infinitely many"} bits of surprise, ${plural(unseen, "token")} never seen.${verdict}`;
}

function suggestion(text, probability, full) {
  const label = text === "" ? token(text) : html("button", { value: text }, token(text));
  return bar({ label, probability, full });
}

async function drawScore(text) {
  const [result] = text ? (await ask("v1/score", { texts: [text], explain: true })).results : [];
  show(byId("scored"), ...(result?.tokens ?? []).map(scoredToken));
  show(byId("verdict"), result ? describe(result) : "");
}

async function drawNext(text) {
  const context = model.order > 1 ? { context: text } : {};
  const query = new URLSearchParams({ k: SUGGESTIONS, ...context });
  const { tokens, probabilities } = await ask(`v1/next?${query}`);
  show(byId("next-title"), model.order > 1 ? "Likely next" : "Likely next (order 1 ignores context)");
  show(byId("next"), ...tokens.map((next, i) => suggestion(next, probabilities[i], probabilities[0])));
}

const redraw = coalesced(async () => {
  const text = input.value.trim();
  await Promise.all([drawScore(text), model.n && drawNext(text)]);
}, byId("score-error"));

/** Scores again when the model has doubled or changed kind: oftener would move rows under the pointer. */
export function drawScorer({ order, n }) {
  if (order === model.order && n <= 2 * model.n) return;
  model = { order, n };
  redraw();
}

input.addEventListener("input", redraw);
byId("next").addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  input.value = `${input.value.trim()} ${button.value}`.trim();
  input.focus();
  redraw();
});
