// A line chart in SVG. Its legend reads out the values under the pointer.

import { html, show, svg } from "./dom.js";

const MARGIN = { top: 8, right: 12, bottom: 22 };
const LABEL_PX_PER_CHARACTER = 6.5;
const PX_PER_TICK = { x: 80, y: 30 };

/** Pairs two columns into points, leaving out those with no y. */
export const points = (xs, ys) => xs.map((x, i) => ({ x, y: ys[i] })).filter(({ y }) => y !== null);

/**
 * Makes `figure` a chart, and returns the function that draws a list of `{name, points}` in it.
 * Each axis is `{scale, label}`. A series' name is also the class that colours it.
 */
export function lineChart(figure, { description, empty, x, y }) {
  const canvas = svg("svg", { role: "img", "aria-label": description });
  const legend = html("figcaption");
  let series = [];
  let pointerX = null;

  function draw() {
    const { width, height } = canvas.getBoundingClientRect();
    const drawn = series.filter((one) => one.points.length);
    if (!drawn.length || !width) {
      const centre = { x: "50%", y: "50%", "text-anchor": "middle" };
      show(canvas, svg("text", { class: "empty", ...centre }, empty));
      show(legend);
      return;
    }
    const frame = fitFrame(drawn.flatMap((one) => one.points), x, y, width, height);
    const marks = drawn.map((one) => markOf(one, frame, pointerX));
    show(
      canvas,
      ...grid(frame, x, y),
      ...drawn.map((one) => line(one, frame)),
      ...drawn.map(({ name }, i) =>
        svg("circle", { class: name, cx: frame.x(marks[i].x), cy: frame.y(marks[i].y), r: 4 }),
      ),
    );
    const reading = pointerX !== null;
    show(
      legend,
      ...drawn.map(({ name }, i) =>
        html("span", { class: name }, reading ? `${name} ${y.label(marks[i].y)}` : name),
      ),
      html("b", {}, reading ? x.label(marks[0].x) : ""),
    );
  }

  function follow(event) {
    const { left } = canvas.getBoundingClientRect();
    pointerX = event.type === "pointermove" ? event.clientX - left : null;
    draw();
  }

  figure.append(canvas, legend);
  canvas.addEventListener("pointermove", follow);
  canvas.addEventListener("pointerleave", follow);
  new ResizeObserver(draw).observe(canvas);
  return (latest) => {
    series = latest;
    draw();
  };
}

/** The plot's edges and ticks, and the maps from values to pixels. */
function fitFrame(all, x, y, width, height) {
  const xScale = x.scale(all.map((point) => point.x));
  const yScale = y.scale(all.map((point) => point.y));
  const [top, right, bottom] = [MARGIN.top, width - MARGIN.right, height - MARGIN.bottom];
  const yTicks = yScale.ticks((bottom - top) / PX_PER_TICK.y);
  const left = 10 + LABEL_PX_PER_CHARACTER * Math.max(...yTicks.map((tick) => y.label(tick).length));
  return {
    top, right, bottom, left, yTicks,
    xTicks: xScale.ticks((right - left) / PX_PER_TICK.x),
    x: (value) => left + xScale.at(value) * (right - left),
    y: (value) => bottom - yScale.at(value) * (bottom - top),
  };
}

function grid(frame, x, y) {
  const rows = frame.yTicks.flatMap((tick) => [
    svg("line", { x1: frame.left, x2: frame.right, y1: frame.y(tick), y2: frame.y(tick) }),
    svg("text", { x: frame.left - 8, y: frame.y(tick) + 4, "text-anchor": "end" }, y.label(tick)),
  ]);
  const columns = frame.xTicks.flatMap((tick) => [
    svg("line", { x1: frame.x(tick), x2: frame.x(tick), y1: frame.bottom, y2: frame.bottom + 4 }),
    svg("text", { x: frame.x(tick), y: frame.bottom + 17, "text-anchor": "middle" }, x.label(tick)),
  ]);
  return [...rows, ...columns];
}

function line({ name, points }, frame) {
  const steps = points.map(({ x, y }) => `${frame.x(x).toFixed(1)},${frame.y(y).toFixed(1)}`);
  return svg("path", { class: name, d: `M${steps.join("L")}` });
}

/** The point to mark: the one nearest the pointer, or else the latest. */
function markOf({ points }, frame, pointerX) {
  if (pointerX === null) return points.at(-1);
  const distance = (point) => Math.abs(frame.x(point.x) - pointerX);
  return points.reduce((best, point) => (distance(point) <= distance(best) ? point : best));
}
