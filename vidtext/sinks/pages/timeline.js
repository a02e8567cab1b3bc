// The score and a lane for each kind, on a canvas.
const canvas = byId("timeline");
const LABEL_PX = 74, SCORE_PX = 30, ROW_PX = 12, LANE_GAP_PX = 4, AXIS_PX = 20, MOST_ROWS = 3;
const ranges = [...result.timeline.map((moment) => [moment.start, moment.end]), ...result.unread];
const whole = [ranges.reduce((t, r) => Math.min(t, r[0]), Infinity), ranges.reduce((t, r) => Math.max(t, r[1]), 0)];
let view = whole, lanes = [], tops = new Map(), bottom = 0, drawn = null;

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const plotWidth = () => canvas.clientWidth - LABEL_PX;
const xOf = (time) => LABEL_PX + (plotWidth() * (time - view[0])) / (view[1] - view[0] || 1);
const timeOf = (x) => view[0] + (Math.max(0, x - LABEL_PX) * (view[1] - view[0])) / plotWidth();

// In its kind's lane, each track takes the first row that is free.
function layOut() {
  [lanes, bottom] = [[], SCORE_PX + 2 * LANE_GAP_PX];
  for (const kind of ALL_KINDS) {
    const ends = [];
    for (const track of tracks.filter((t) => kindOf(t) === kind)) {
      const free = ends.findIndex((end) => end <= track.start), row = free < 0 ? Math.min(ends.length, MOST_ROWS - 1) : free;
      ends[row] = Math.max(ends[row] ?? 0, track.end);
      tops.set(track, bottom + row * ROW_PX);
    }
    if (!ends.length) continue;
    lanes.push({ kind, top: bottom });
    bottom += ends.length * ROW_PX + LANE_GAP_PX;
  }
}

function bars(pen, name, items, alpha = 1, gap = 0) {
  Object.assign(pen, { fillStyle: colour(name), globalAlpha: alpha });
  const scale = plotWidth() / (view[1] - view[0] || 1);
  for (const [start, end, top, height] of items) {
    const from = Math.max(start, view[0]);
    if (end > view[0] && start < view[1]) pen.fillRect(LABEL_PX + scale * (from - view[0]), top, Math.max(1, scale * (end - from) - gap), height);
  }
}

function draw(shown) {
  canvas.style.height = `${bottom + AXIS_PX}px`;
  [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, (bottom + AXIS_PX) * devicePixelRatio];
  drawn = new OffscreenCanvas(canvas.width || 1, canvas.height);
  const pen = drawn.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  const span = view[1] - view[0], steps = [0.2, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200];
  const step = steps.find((s) => s >= (100 * span) / plotWidth()) ?? Math.ceil(span / 21600) * 3600;
  for (let tick = Math.ceil(view[0] / step); tick * step < view[1]; tick++) {
    const x = xOf(tick * step);
    pen.fillStyle = colour("rule");
    pen.fillRect(x, 0, 1, bottom + 4);
    pen.fillStyle = colour("faint");
    if (x + 70 < canvas.clientWidth) pen.fillText(stamp(tick * step, step < 1 ? 1 : 0), x, bottom + 16);
  }
  pen.fillStyle = colour("faint");
  pen.fillText("score", 0, SCORE_PX / 2 + 4);
  bars(pen, "score", result.timeline.map(({ start, end, score }) => [start, end, SCORE_PX * (1 - score), SCORE_PX * score + 1]), 0.45);
  bars(pen, "ink", [[...view, SCORE_PX * (1 - result.settings.threshold), 1]], 0.5);
  bars(pen, "unread", result.unread.map((range) => [...range, 0, bottom]), 0.6);
  for (const { kind, top } of lanes) {
    for (const [isRejected, alpha] of [[true, 0.2], [false, 1]]) {
      const these = shown.filter((t) => kindOf(t) === kind && rejected.has(t) === isRejected);
      bars(pen, kind, these.map((t) => [t.start, t.end, tops.get(t), ROW_PX - 3]), alpha, 1);
    }
    pen.fillText(kind, 0, top + 9);
  }
}

// What changes with every frame goes over a copy of the rest.
function mark(time, chosen, selection) {
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.drawImage(drawn, 0, 0);
  pen.scale(devicePixelRatio, devicePixelRatio);
  if (chosen) bars(pen, "ink", [[chosen.start, chosen.end, tops.get(chosen) + ROW_PX - 3, 2]]);
  bars(pen, "ink", [[time, time + 1e-6, 0, bottom]]);
  if (selection) bars(pen, "ink", [[...selection, 0, bottom]], 0.25);
}

function trackAt(x, y, shown) {
  const inRow = shown.filter((t) => tops.get(t) <= y + 1 && y + 1 < tops.get(t) + ROW_PX);
  const within = (slack) => inRow.findLast((t) => timeOf(x + slack) >= t.start && timeOf(x - slack) < t.end);
  return within(0) ?? within(3);
}
