// A scale fits itself to values. It has `at(value)`, from 0 to 1 along the axis, and `ticks(most)`.

const TIME_STEPS = [5, 15, 30, 60, 120, 300, 900, 1800, 3600, 10800, 21600, 43200, 86400];

function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

function logBetween(low, high) {
  return {
    at: (value) => Math.max(0, (Math.log10(value) - low) / (high - low)), // zero rests on the floor
    ticks: (most) => multiples(Math.ceil((high - low) / most), low, high).map((power) => 10 ** power),
  };
}

const powers = (values) => values.filter((value) => value > 0).map(Math.log10);

/** Logarithmic, from 1 to the largest value. */
export const logFromOne = (values) => logBetween(0, Math.max(1, ...powers(values)));

/** Logarithmic, over the whole decades that hold the values, which are at most 1. */
export function logShares(values) {
  const low = Math.floor(Math.min(-1, ...powers(values)));
  return logBetween(low, Math.ceil(Math.max(low + 1, ...powers(values))));
}

export function linearFromZero(values) {
  const largest = Math.max(2, ...values);
  const unit = 10 ** Math.floor(Math.log10(largest));
  const high = Math.ceil(largest / unit) * unit;
  return { at: (value) => value / high, ticks: () => [0, high / 2, high] };
}

/** Seconds since 1970, over at least a minute, with ticks at round local times. */
export function time(values) {
  const low = Math.min(...values);
  const high = Math.max(low + 60, ...values);
  const zone = new Date().getTimezoneOffset() * 60;
  return {
    at: (value) => (value - low) / (high - low),
    ticks(most) {
      const least = (high - low) / most;
      const step = TIME_STEPS.find((size) => size >= least) ?? Math.ceil(least / 86400) * 86400;
      return multiples(step, low - zone, high - zone).map((tick) => tick + zone);
    },
  };
}

export function clock(seconds) {
  const date = new Date(seconds * 1000);
  const text = date.toLocaleTimeString("en-GB");
  return text === "00:00:00" ? date.toLocaleDateString("en", { month: "short", day: "numeric" }) : text;
}
