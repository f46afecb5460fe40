// The one-glance verdict: a pill in the header, and a banner when something needs attention.

import { byId, html, show } from "./dom.js";
import { compact, percent } from "./format.js";

/** The same test as the UrnstreamNoveltySurge alert in deploy/prometheus/alerts.yml. */
function isSurge({ n, novelty_observed, novelty_forecast, observed_tokens, history }) {
  const recent = history.n.filter((_, i) => history.time[i] > history.time.at(-1) - 300);
  const isMoving = recent.some((earlier) => earlier !== n);
  return novelty_observed > 2 * novelty_forecast + 0.002 && n > 5 * observed_tokens && isMoving;
}

export function announce(level, headline, explanation) {
  const [status, notice] = [byId("status"), byId("notice")];
  status.dataset.level = notice.dataset.level = level;
  show(status, headline);
  notice.hidden = !explanation;
  show(notice, html("strong", {}, `${headline}. `), explanation ?? "");
  document.title = level === "good" ? "urnstream" : `${headline} · urnstream`;
}

export function drawStatus(overview) {
  if (overview.stale) {
    announce("bad", "Answers are stale", `They may leave out recent events: ${overview.stale_reason}`);
  } else if (isSurge(overview)) {
    const { novelty_observed, novelty_forecast, observed_tokens } = overview;
    announce(
      "warn",
      "Novelty surge",
      `${percent(novelty_observed)} of the latest ${compact(observed_tokens)} tokens had never ` +
        `been seen, where ${percent(novelty_forecast)} was forecast.`,
    );
  } else if (overview.n) {
    announce("good", "Up to date");
  } else {
    announce("idle", "Waiting for events", "Run urnstream learn or urnstream consume on this store, and they appear here.");
  }
}
