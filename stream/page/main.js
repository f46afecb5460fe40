// Asks the worker for its overview once a second, and hands it to each panel.

import { Unauthorized, ask, bearer, setBearer } from "./api.js";
import { byId, show } from "./dom.js";
import { duration, plural } from "./format.js";
import { drawNovelty } from "./novelty.js";
import { drawPipeline } from "./pipeline.js";
import { drawScorer } from "./scorer.js";
import { announce, drawStatus } from "./status.js";
import { drawTokens } from "./tokens.js";
import { drawUrn } from "./urn.js";

const POLL_MS = 1000;

const panels = byId("panels");
const signIn = byId("sign-in");

function describeModel({ n, types, tokenizer, order, window }) {
  const parts = [
    `n = ${plural(n, "token")}`,
    plural(types, "type"),
    tokenizer && `${tokenizer} tokenizer, order\u00a0${order}`,
    window && `the last ${duration(window)}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

function draw(overview) {
  if (panels.hidden || panels.classList.contains("lost")) drawUrn();
  panels.hidden = false;
  panels.classList.remove("lost");
  show(byId("model"), describeModel(overview));
  for (const drawPanel of [drawStatus, drawNovelty, drawPipeline, drawTokens, drawScorer]) {
    drawPanel(overview);
  }
}

function drawLost(error) {
  panels.classList.add("lost");
  const kept = panels.hidden ? "" : " These are the last figures it sent.";
  announce("bad", "No answer", `${error.message}${kept} The page keeps trying.`);
}

function askForBearer() {
  announce("warn", "Token needed");
  show(byId("refusal"), bearer() ? "The worker refused that token." : "");
  panels.hidden = true;
  signIn.hidden = false;
  byId("bearer").focus();
}

async function poll() {
  const answer = await ask("v1/overview").catch((error) => error);
  if (answer instanceof Unauthorized) return askForBearer();
  setTimeout(poll, POLL_MS);
  if (answer instanceof Error) drawLost(answer);
  else draw(answer);
}

signIn.addEventListener("submit", (event) => {
  event.preventDefault();
  setBearer(byId("bearer").value.trim());
  signIn.reset();
  signIn.hidden = true;
  poll();
});

poll();
