// One row of a list of probabilities.

import { html } from "./dom.js";
import { percent } from "./format.js";

/** `full` is the probability that fills the track; `interval` is an optional `[low, high]`. */
export function bar({ label, probability, full, interval, note = "", tone = "" }) {
  const span = (name, from, to) => html("span", { class: name, "--from": from / full, "--to": to / full });
  const marks = [span("fill", 0, probability), ...(interval ? [span("interval", ...interval)] : [])];
  return html(
    "li",
    { class: tone },
    label,
    html("span", { class: "track" }, ...marks),
    html("span", {}, percent(probability)),
    html("span", { class: "note" }, note),
  );
}
