const EVERY_MS = 1000, PATIENCE_MS = 5000;
const cards = new Map();
const timeOf = (event) => new Date(event.wall_time).toLocaleTimeString([], { hourCycle: "h23" });
const oneLine = (text) => text?.replaceAll("\n", " / ");
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

async function fetched(path) {
  const url = new URL(path + location.search, location.origin + location.pathname); // which may hold the token
  const answer = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!answer.ok) throw new Error(answer.statusText);
  return answer;
}

// Only a list that has changed is made anew, so that its words can be selected.
function fill(list, items, draw) {
  const key = JSON.stringify(items);
  if (list.key === key) return;
  list.key = key;
  list.replaceChildren();
  items.forEach((item) => draw(add(list, "li"), item));
}

function mark(parent, [x0, y0, x1, y1], properties) {
  const { style } = add(parent, "div", properties), share = (fraction) => `${100 * fraction}%`;
  Object.assign(style, { left: share(x0), top: share(y0), width: share(x1 - x0), height: share(y1 - y0) });
  return style;
}

function stateOf(stream) {
  if (stream.state !== "connected") return stream.error ? `${stream.state}: ${stream.error}` : stream.state;
  return `${stream.frame_rate.toFixed(0)} frames/s, ${stream.lag_s.toFixed(1)} s behind, ${stream.dropped_frames} dropped`;
}

function verdictOf({ cause }, isLive) {
  if (!cause) return isLive ? "ok" : "unknown";
  return `${cause.reason === "frozen" ? "frozen" : cause.event} since ${timeOf(cause)}`;
}

function draw(card, stream) {
  const part = (selector) => card.querySelector(selector), isLive = stream.state === "connected";
  const isDown = !isLive && stream.state !== "ended";
  card.classList.toggle("away", !isLive);
  card.classList.toggle("troubled", isDown || stream.alerts.some((alert) => alert.active));
  part("h2").textContent = stream.name;
  part(".state").textContent = stateOf(stream);
  part(".state").classList.toggle("alarm", isDown);

  part(".marks").replaceChildren();
  for (const { area, name, active } of stream.alerts)
    if (active || area.join() !== "0,0,1,1") mark(part(".marks"), area, { title: name, className: active ? "area alarm" : "area" });
  for (const { boxes, kind } of stream.tracks)
    for (const box of boxes) mark(part(".marks"), box, { title: kind, className: "line" }).setProperty("--colour", `var(--${kind})`);

  fill(part(".alerts"), stream.alerts.map((alert) => [alert.name, verdictOf(alert, isLive), alert.active]), (row, [name, verdict, active]) =>
    Object.assign(row, { textContent: `${name}: ${verdict}`, className: active ? "alarm" : "" }));
  fill(part(".tracks"), stream.tracks.map((track) => [track.kind, track.text]), (row, [kind, text]) => {
    add(row, "b", { textContent: kind }).style.setProperty("--colour", `var(--${kind})`);
    const isOld = text && kind === "clock"; // a clock is read once
    add(row, "bdi", { textContent: isOld ? `first read as ${oneLine(text)}` : oneLine(text), className: isOld ? "faint" : "" });
  });
  fill(part(".events"), stream.events.reverse(), (row, event) => {
    row.classList.toggle("alarm", ["missing", "forbidden"].includes(event.event));
    add(row, "time", { textContent: timeOf(event) });
    add(row, "span", { textContent: event.event });
    add(row, "bdi", { textContent: [event.alert ?? event.kind, event.reason, oneLine(event.text)].filter(Boolean).join(": ") });
  });
}

async function show(stream) {
  if (!cards.has(stream.slug)) cards.set(stream.slug, byId("streams").appendChild(byId("card").content.firstElementChild.cloneNode(true)));
  const card = cards.get(stream.slug), image = card.querySelector("img"), { top, bottom } = card.getBoundingClientRect();
  if (stream.picture && !document.hidden && bottom > 0 && top < innerHeight) {
    const old = image.src;
    image.src = URL.createObjectURL(await (await fetched(stream.picture)).blob());
    URL.revokeObjectURL(old);
  }
  draw(card, stream);
}

function summarise(words, isAlarm) {
  Object.assign(byId("summary"), { textContent: words, className: isAlarm ? "alarm" : "" });
  document.title = isAlarm ? `${words} - vidtext` : "vidtext";
}

async function refresh() {
  try {
    const { streams, healthy } = await (await fetched("status.json")).json();
    for (const [slug, card] of cards) if (!streams.some((stream) => stream.slug === slug) && cards.delete(slug)) card.remove();
    await Promise.all(streams.map(show));
    const live = streams.filter((stream) => stream.state === "connected").length;
    const active = streams.flatMap((stream) => stream.alerts).filter((alert) => alert.active).length;
    summarise(`${counted(active, "alert")}, ${live} of ${counted(streams.length, "stream")} connected`, active || !healthy);
    byId("streams").className = "";
  } catch {
    summarise("vidtext does not answer, so this is out of date", true);
    byId("streams").className = "stale";
  }
  setTimeout(refresh, EVERY_MS);
}

refresh();
