// The scratch urn. The worker computes its probabilities, with the code that serves the model.

import { ask, coalesced } from "./api.js";
import { bar } from "./bars.js";
import { byId, html, show, token } from "./dom.js";
import { percent } from "./format.js";

const MAX_BALLS = 60;

const form = byId("urn-form");
const slider = byId("theta");
let words = [];

function balls(tokens, theta) {
  const whole = Array.from({ length: theta }, () => html("span", { class: "token mass" }, "new"));
  const half = theta % 1 ? [html("span", { class: "mass halved" })] : [];
  const more = tokens.length > MAX_BALLS ? [`+${tokens.length - MAX_BALLS}`] : [];
  return [...whole, ...half, ...[...tokens.slice(0, MAX_BALLS), ...more].map(token)];
}

export const drawUrn = coalesced(async () => {
  const [tokens, theta] = [words, slider.valueAsNumber];
  show(byId("theta-value"), String(theta));
  const { commonest, novelty_mass } = await ask("v1/urn", { tokens, theta });
  const row = (label, weight, probability, tone) =>
    bar({ label, probability, tone, full: 1, note: `${weight}/${theta + tokens.length}` });

  show(byId("balls"), ...balls(tokens, theta));
  show(
    byId("urn-formula"),
    `Chance of a new word: θ/(θ+n) = ${theta}/(${theta}+${tokens.length}) = `,
    html("strong", {}, percent(novelty_mass)),
  );
  show(
    byId("urn-bars"),
    row(html("span", { class: "token special" }, "new"), theta, novelty_mass, "mass"),
    ...commonest.tokens.map((text, i) => row(token(text), commonest.counts[i], commonest.probabilities[i])),
  );
}, byId("urn-error"));

function setWords(latest) {
  words = latest;
  drawUrn();
}

slider.addEventListener("input", drawUrn);
form.addEventListener("reset", () => setWords([]));
form.addEventListener("click", ({ target }) => {
  if (target.dataset.word) setWords([...words, target.dataset.word]);
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const input = byId("urn-words");
  setWords([...words, ...(input.value.match(/\S+/g) ?? [])]);
  input.value = "";
});
