// The commonest and the newest tokens.

import { bar } from "./bars.js";
import { byId, html, show, token } from "./dom.js";
import { percent } from "./format.js";

const COMMONEST_SHOWN = 10;

export function drawTokens({ commonest, newest }) {
  const { tokens, probabilities, low, high } = commonest;
  const rows = tokens.slice(0, COMMONEST_SHOWN).map((text, i) =>
    bar({
      label: token(text),
      probability: probabilities[i],
      full: Math.max(...high),
      interval: [low[i], high[i]],
      note: `${percent(low[i]).replace("%", "")}–${percent(high[i])}`,
    }),
  );
  show(byId("commonest"), ...rows);
  show(byId("newest"), ...newest.map((text) => html("li", {}, token(text))));
}
