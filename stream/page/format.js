// Numbers and times, as people read them.

const formatter = (options) => new Intl.NumberFormat("en", options).format;
const inPercent = { style: "percent", maximumSignificantDigits: 3 };

export const NONE = "–";
export const whole = formatter({ maximumFractionDigits: 0 });
export const compact = formatter({ notation: "compact", maximumSignificantDigits: 3 });
export const shortPercent = formatter(inPercent);
export const percent = formatter({
  ...inPercent,
  minimumSignificantDigits: 3,
  trailingZeroDisplay: "stripIfInteger",
});
export const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

export function duration(seconds) {
  if (seconds < 120) return `${whole(seconds)} s`;
  if (seconds < 7200) return `${whole(seconds / 60)} min`;
  if (seconds < 172800) return `${whole(seconds / 3600)} h`;
  return `${whole(seconds / 86400)} days`;
}

export const ago = (time) => `${duration(Math.max(0, Date.now() / 1000 - time))} ago`;
