// The three novelty figures, as numbers and as charts.

import { lineChart, points } from "./chart.js";
import { byId, show } from "./dom.js";
import { NONE, compact, percent, shortPercent, whole } from "./format.js";
import { clock, logFromOne, logShares, time } from "./scales.js";

const share = { scale: logShares, label: shortPercent };

const drawBySize = lineChart(byId("by-size"), {
  description: "Novelty mass, forecast and observed rate against tokens seen, on log axes",
  empty: "The curve starts with the first token",
  x: { scale: logFromOne, label: compact },
  y: share,
});

const drawByTime = lineChart(byId("by-time"), {
  description: "Novelty mass, forecast and observed rate against time",
  empty: "Nothing has happened yet",
  x: { scale: time, label: clock },
  y: share,
});

function describeMass({ n, theta, novelty_mass_decay_exponent }) {
  if (!n) return "With nothing seen, everything is new";
  const fall = 1 - 2 ** -novelty_mass_decay_exponent;
  const trend = `${fall < 0 ? "Rises" : "Falls"} ${whole(100 * Math.abs(fall))}% as n doubles`;
  return `${trend}; θ\u00a0=\u00a0${compact(theta)}`;
}

function describeForecast({ novelty_forecast }) {
  if (novelty_forecast > 0.5) return "Most tokens should be new";
  return `1 token in ${compact(Math.round(1 / novelty_forecast))} should be new`;
}

function describeObserved({ novelty_observed, novelty_forecast, observed_tokens }) {
  if (novelty_observed === null) return "Waiting for 10,000 fresh tokens";
  const ratio = (novelty_observed / novelty_forecast).toFixed(1);
  return `${ratio}× the forecast, over ${compact(observed_tokens)} tokens`;
}

function drawFigure(name, value, note) {
  show(byId(name), value === null ? NONE : percent(value));
  show(byId(`${name}-note`), note);
}

export function drawNovelty(overview) {
  const { curve, history } = overview;
  drawFigure("mass", overview.novelty_mass, describeMass(overview));
  drawFigure("forecast", overview.novelty_forecast, describeForecast(overview));
  drawFigure("observed", overview.novelty_observed, describeObserved(overview));

  // Under a window n also falls; a point past today's n has no place on today's curve.
  const onCurve = ({ x }) => x >= 1 && x <= overview.n;
  drawBySize([
    { name: "mass", points: points(curve.n, curve.mass).filter(onCurve) },
    { name: "forecast", points: points(curve.n, curve.forecast).filter(onCurve) },
    { name: "observed", points: points(history.n, history.novelty_observed).filter(onCurve) },
  ]);
  drawByTime(
    ["mass", "forecast", "observed"].map((name) => {
      const values = history[`novelty_${name}`].map((value, i) => (history.n[i] ? value : null));
      return { name, points: points(history.time, values) };
    }),
  );
}
