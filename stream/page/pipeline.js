// Throughput and the state of each shard.

import { lineChart, points } from "./chart.js";
import { byId, html, show } from "./dom.js";
import { NONE, ago, compact, plural, whole } from "./format.js";
import { clock, linearFromZero, time } from "./scales.js";

const SMOOTHED_POINTS = 5; // commits and history points are not in step, so single points jump

const drawThroughput = lineChart(byId("throughput"), {
  description: "Tokens a second against time",
  empty: "Nothing has arrived yet",
  x: { scale: time, label: clock },
  y: { scale: linearFromZero, label: compact },
});

function smooth(values) {
  return values.map((_, i) => {
    const recent = values.slice(Math.max(0, i + 1 - SMOOTHED_POINTS), i + 1);
    return Math.round(recent.reduce((sum, value) => sum + value) / recent.length);
  });
}

function shardRow({ shard, offset, lag, commit_time, snapshot_time }) {
  const cells = [
    String(shard),
    offset === null ? NONE : whole(offset),
    lag === null ? NONE : whole(lag),
    commit_time ? ago(commit_time) : NONE,
    snapshot_time ? ago(snapshot_time) : NONE,
  ];
  return html("tr", {}, ...cells.map((cell) => html("td", {}, cell)));
}

export function drawPipeline({ history, shards, events, rejected }) {
  const rates = smooth(history.tokens_per_second);
  const lag = shards.reduce((sum, shard) => sum + shard.lag, 0);
  const backlog = lag ? `${plural(lag, "record")} behind` : "no lag";
  show(byId("rate"), compact(rates.at(-1) ?? 0));
  show(byId("rate-note"), shards.length ? `${plural(shards.length, "shard")}, ${backlog}` : "No shard yet");
  show(byId("events"), `${plural(events, "event")} learned, ${whole(rejected)} rejected.`);
  drawThroughput([{ name: "throughput", points: events ? points(history.time, rates) : [] }]);
  show(byId("shards"), ...shards.map(shardRow));
}
