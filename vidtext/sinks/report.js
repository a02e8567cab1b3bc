const byId = (id) => document.getElementById(id);
const { tracks, segments, scores, unread, threshold } = JSON.parse(byId("data").textContent);
const canvas = byId("timeline"), form = byId("filters"), sheet = byId("sheet");
const PAGE = 200, LABEL_PX = 74, SCORE_PX = 56, LANE_PX = 14, AXIS_PX = 22, MOST_LANES = 12;
const ranges = [...scores, ...unread];
const whole = [ranges.reduce((t, r) => Math.min(t, r[0]), Infinity), ranges.reduce((t, r) => Math.max(t, r[1]), 0)];
let view = whole, shown = [], dragFrom = null;

const kindOf = (track) => (track.persistent ? "persistent" : track.moving ? "moving" : "passing");
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const plotWidth = () => canvas.clientWidth - LABEL_PX;
const xOf = (time) => LABEL_PX + (plotWidth() * (time - view[0])) / (view[1] - view[0] || 1);
const timeOf = (x) => view[0] + (Math.max(0, x - LABEL_PX) * (view[1] - view[0])) / plotWidth();
const laneTop = (lane) => SCORE_PX + 8 + LANE_PX * (lane + 1);

function clock(time, digits = 3) {
  const minutes = Math.floor(time / 60), pad = (value, width) => String(value).padStart(width, "0");
  return `${Math.floor(minutes / 60)}:${pad(minutes % 60, 2)}:${pad((time % 60).toFixed(digits), digits ? digits + 3 : 2)}`;
}

// Each track takes the first lane that is free, the persistent ones first.
const laneEnds = [];
for (const track of [...tracks].sort((a, b) => b.persistent - a.persistent)) {
  const free = laneEnds.findIndex((end) => end <= track.start);
  track.lane = free < 0 ? Math.min(laneEnds.length, MOST_LANES - 1) : free;
  laneEnds[track.lane] = Math.max(laneEnds[track.lane] ?? 0, track.persistent ? Infinity : track.end);
}

function draw(selection) {
  const bottom = laneTop(Math.max(1, laneEnds.length)), pen = canvas.getContext("2d");
  canvas.style.height = `${bottom + AXIS_PX}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = (bottom + AXIS_PX) * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  const bars = (name, items, gap = 0) => {
    pen.fillStyle = colour(name);
    for (const [start, end, top, height] of items) {
      const x = Math.max(LABEL_PX, xOf(start));
      if (end > view[0] && start < view[1]) pen.fillRect(x, top, Math.max(1, xOf(end) - x - gap), height);
    }
  };
  const span = view[1] - view[0], steps = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200];
  const step = steps.find((s) => s >= (90 * span) / plotWidth()) ?? Math.ceil(span / 21600) * 3600;
  for (let tick = Math.ceil(view[0] / step); tick * step < view[1]; tick++) {
    const x = xOf(tick * step);
    pen.fillStyle = colour("rule");
    pen.fillRect(x, 0, 1, bottom + 4);
    pen.fillStyle = colour("faint");
    if (x + 50 < canvas.clientWidth) pen.fillText(clock(tick * step, step < 1 ? 1 : 0), x, bottom + 16);
  }
  pen.fillStyle = colour("faint");
  [["score", SCORE_PX / 2], ["segments", laneTop(-1) + 9], ["tracks", laneTop(0) + 9]].forEach(([t, y]) => pen.fillText(t, 0, y));
  pen.globalAlpha = 0.6;
  bars("score", scores.map(([start, end, score]) => [start, end, SCORE_PX * (1 - score), SCORE_PX * score + 1]));
  bars("ink", [[...view, SCORE_PX * (1 - threshold), 1]]);
  bars("unread", unread.map((range) => [...range, 0, bottom]));
  pen.globalAlpha = 1;
  bars("faint", segments.map((range) => [...range, laneTop(-1), LANE_PX - 4]));
  for (const kind of ["passing", "persistent", "moving"]) {
    bars(kind, shown.filter((t) => kindOf(t) === kind).map((t) => [t.start, t.end, laneTop(t.lane), LANE_PX - 4]), 1);
  }
  pen.globalAlpha = 0.25;
  if (selection) bars("ink", [[...selection, 0, bottom]]);
}

function card(track) {
  const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
  const figure = add(sheet, "figure", { id: `track-${track.id}` });
  figure.style.setProperty("--kind", `var(--${kindOf(track)})`);
  if (track.still) add(figure, "img", { src: `data:image/jpeg;base64,${track.still}`, alt: `Track ${track.id}` });
  const kind = kindOf(track) === "passing" ? "" : ` · ${kindOf(track)}`;
  const facts = `${track.id} · ${clock(track.start)} · ${(track.end - track.start).toFixed(2)} s · score ${track.score.toFixed(2)}${kind}`;
  add(add(figure, "figcaption", { textContent: facts }), "div", { textContent: track.text ?? "", dir: "auto" });
}

function showUpTo(count) {
  shown.slice(sheet.children.length, count).forEach(card);
  byId("more").hidden = sheet.children.length === shown.length;
}

function refresh() {
  const fields = form.elements, words = fields.words.value.toLowerCase();
  shown = tracks.filter((t) => fields[kindOf(t)].checked && t.end > view[0] && t.start < view[1]
    && t.score >= fields.score.value && t.end - t.start >= fields.seconds.value
    && (t.text ?? "").toLowerCase().includes(words));
  byId("count").textContent = `${shown.length} of ${tracks.length} tracks`;
  byId("whole").hidden = view === whole;
  sheet.replaceChildren();
  showUpTo(PAGE);
  draw();
}

function choose({ offsetX: x, offsetY: y }) {
  const at = shown.findIndex((t) => xOf(t.start) - 1 <= x && x <= xOf(t.end) + 1 && laneTop(t.lane) <= y && y < laneTop(t.lane + 1));
  if (at < 0) return;
  showUpTo(at + 1);
  sheet.querySelector(".chosen")?.classList.remove("chosen");
  sheet.children[at].classList.add("chosen");
  sheet.children[at].scrollIntoView({ block: "nearest" });
}

const dragged = (event) => [timeOf(dragFrom), timeOf(event.offsetX)].sort((a, b) => a - b);
canvas.onpointerdown = (event) => { dragFrom = event.offsetX; canvas.setPointerCapture(event.pointerId); };
canvas.onpointermove = (event) => { if (dragFrom !== null) draw(dragged(event)); };
canvas.onpointercancel = () => { dragFrom = null; draw(); };
canvas.onpointerup = (event) => {
  const [start, end] = dragged(event);
  if (xOf(end) - xOf(start) > 4) { view = [start, end]; refresh(); } else { draw(); choose(event); }
  dragFrom = null;
};
form.oninput = refresh;
form.onsubmit = (event) => event.preventDefault();
byId("whole").onclick = () => { view = whole; refresh(); };
byId("more").onclick = () => showUpTo(sheet.children.length + PAGE);
onresize = matchMedia("(prefers-color-scheme: dark)").onchange = () => draw();
refresh();
