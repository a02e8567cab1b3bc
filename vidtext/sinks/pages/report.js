// The list of tracks, the editor and the keys.
const form = byId("filters"), sheet = byId("sheet"), PAGE = 200;
let shown = [], cards = [], chosen = null, dragFrom = null;

const cardOf = (track) => cards.findIndex((card) => card.includes(track));
const repeatsOf = (track) => cards[cardOf(track)] ?? [track];

function addCard(repeats) {
  const [track] = repeats, still = pictureOf(`crop-${track.id}`);
  const figure = tinted(add(sheet, "figure", { id: `card-${track.id}`, onclick: () => choose(track) }), kindOf(track));
  figure.classList.toggle("rejected", repeats.every((t) => rejected.has(t)));
  figure.classList.toggle("chosen", repeats.includes(chosen));
  if (still) add(figure, "img", { src: still, alt: `Track ${track.id}`, loading: "lazy" });
  const caption = add(figure, "figcaption");
  add(caption, "b", { textContent: kindOf(track) + (repeats.length > 1 ? ` ×${repeats.length}` : "") });
  caption.append(` ${stamp(track.start)} · ${(track.end - track.start).toFixed(1)} s`);
  add(caption, "div", { textContent: track.text ?? "", dir: "auto" });
}

function showUpTo(count) {
  cards.slice(sheet.children.length, count).forEach(addCard);
  byId("more").hidden = sheet.children.length === cards.length;
}

// The chosen track stays, or correcting it could take it from under the reviewer's hands.
function refresh({ keepChosen = false } = {}) {
  const fields = form.elements, words = folded(fields.words.value), groups = new Map();
  layOut();
  for (const kind of ALL_KINDS) fields[kind].parentNode.hidden = !lanes.some((lane) => lane.kind === kind);
  const wanted = new Set(ALL_KINDS.filter((kind) => fields[kind].checked));
  const [score, seconds, grouped] = [+fields.score.value, +fields.seconds.value, fields.grouped.checked];
  shown = tracks.filter((t) => (keepChosen && t === chosen) || (wanted.has(kindOf(t)) && t.end > view[0] && t.start < view[1]
    && t.score >= score && t.end - t.start >= seconds && (!words || folded(t.text).includes(words))));
  for (const track of shown) {
    const key = grouped ? firstOf.get(track) : track;
    (groups.get(key) ?? groups.set(key, []).get(key)).push(track);
  }
  cards = [...groups.values()];
  byId("count").textContent = `${shown.length} of ${tracks.length} tracks${rejected.size ? `, ${rejected.size} rejected` : ""}`;
  byId("whole").hidden = view === whole;
  const [count, scrolled] = [keepChosen ? sheet.children.length : 0, keepChosen ? byId("list").scrollTop : 0];
  sheet.replaceChildren();
  showUpTo(Math.max(PAGE, count));
  byId("list").scrollTop = scrolled;
  draw(shown);
  showEditor();
  showNow();
}

function showNow() {
  showPicture(chosen, shown, (track) => choose(track, now));
  mark(now, chosen);
}

function showEditor() {
  const repeats = chosen ? repeatsOf(chosen) : [];
  [byId("editor").disabled, byId("repeats").hidden, byId("save").disabled] = [!chosen, repeats.length < 2, !unsaved];
  if (!chosen) return;
  byId("facts").textContent = `Track ${chosen.id} · ${timecode(chosen.start)} to ${timecode(chosen.end)} · score ${chosen.score.toFixed(2)}`;
  [byId("words").value, byId("kind").value, byId("rejected").checked] = [chosen.text ?? "", chosen.kind, rejected.has(chosen)];
  byId("all").nextElementSibling.textContent = `correct all ${repeats.length} repeats`;
  byId("repeat").replaceChildren(...repeats.map((t) => new Option(stamp(t.start), t.id, false, t === chosen)));
}

function choose(track, time = track?.best_time) {
  if (!track) return;
  byId("words").blur();
  chosen = track;
  showUpTo(cardOf(track) + 1);
  sheet.querySelector(".chosen")?.classList.remove("chosen");
  sheet.children[cardOf(track)]?.classList.add("chosen");
  if (byId("list").scrollHeight > byId("list").clientHeight) sheet.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
  showEditor();
  stopAt(time);
}

function stopAt(time) {
  video.pause();
  goTo(time);
  showNow();
}

function edit(changes) {
  if (!chosen) return;
  for (const track of byId("all").checked ? repeatsOf(chosen) : [chosen]) correct(track, changes);
  if (changes.text === undefined) return refresh({ keepChosen: true });
  byId("save").disabled = false;
  const words = sheet.querySelector(".chosen figcaption div");
  if (words) words.textContent = repeatsOf(chosen)[0].text;
}

const play = () => canPlay && (video.paused ? video.play().catch(() => {}) : video.pause());
const step = (by) => choose(cards[cardOf(chosen) + by]?.[0]);
const zoom = () => { stage.classList.toggle("near"); showNow(); };
const enlarge = () => byId("viewer").classList.toggle("large");
const saveAndShow = () => { save(); showEditor(); };
const KEYS = {
  j: () => step(1), arrowdown: () => step(1), arrowright: () => step(1),
  k: () => step(-1), arrowup: () => step(-1), arrowleft: () => step(-1),
  i: () => chosen && stopAt(chosen.start), o: () => chosen && stopAt(chosen.end - frameS),
  ",": () => stopAt(now - frameS), ".": () => stopAt(now + frameS), " ": play,
  e: () => byId("words").focus(), x: () => edit({ isRejected: !rejected.has(chosen) }), z: zoom, f: enlarge, s: saveAndShow,
  escape: () => { document.activeElement.blur(); byId("viewer").classList.remove("large"); },
  ...Object.fromEntries(about.kinds.map((kind, n) => [n + 1, () => edit({ kind })])),
};
onkeydown = (event) => {
  const key = event.key.toLowerCase(), isTyping = event.target.matches("textarea, select, [type=search], [type=number]");
  const isPressing = key === " " && event.target.matches("button, input");
  if (!KEYS[key] || event.ctrlKey || event.metaKey || event.altKey || isPressing || (isTyping && key !== "escape")) return;
  event.preventDefault();
  KEYS[key]();
};

const dragged = (event) => [timeOf(dragFrom), timeOf(event.offsetX)].sort((a, b) => a - b);
canvas.onpointerdown = (event) => { dragFrom = event.offsetX; canvas.setPointerCapture(event.pointerId); };
canvas.onpointermove = (event) => { if (dragFrom !== null) mark(now, chosen, dragged(event)); };
canvas.onpointercancel = () => { dragFrom = null; showNow(); };
canvas.onpointerup = (event) => {
  const [start, end] = dragged(event), track = trackAt(event.offsetX, event.offsetY, shown);
  dragFrom = null;
  if (xOf(end) - xOf(start) > 4) { view = [start, end]; refresh(); } else if (track) choose(track); else stopAt(start);
};

function follow() {
  byId("play").textContent = video.paused ? "Play" : "Pause";
  if (video.paused) return;
  now = video.currentTime;
  showNow();
  requestAnimationFrame(follow);
}

// A link such as report.html#track-12 opens at that track.
const linked = () => tracks.find((track) => location.hash === `#track-${track.id}`);

for (const kind of ALL_KINDS) {
  const label = add(byId("kinds"), "label", { style: `color: var(--${kind})` });
  add(label, "input", { type: "checkbox", name: kind, checked: true });
  label.append(` ${kind}`);
}
byId("kind").append(...about.kinds.map((kind) => new Option(kind)));
byId("kind").onchange = ({ target }) => { edit({ kind: target.value }); target.blur(); };
byId("words").oninput = ({ target }) => edit({ text: target.value });
byId("rejected").onchange = ({ target }) => edit({ isRejected: target.checked });
byId("repeat").onchange = ({ target }) => choose(repeatsOf(chosen)[target.selectedIndex]);
byId("file").onchange = ({ target }) => loadVideo([...target.files].map(URL.createObjectURL), showNow, true);
byId("whole").onclick = () => { view = whole; refresh(); };
byId("more").onclick = () => showUpTo(sheet.children.length + PAGE);
[byId("play").onclick, byId("enlarge").onclick, byId("save").onclick, stage.onclick] = [play, enlarge, saveAndShow, zoom];
byId("viewer").onclick = ({ target }) => target === byId("viewer") && target.classList.remove("large");
video.onplay = video.onpause = follow;
form.oninput = () => refresh();
form.onsubmit = (event) => { event.preventDefault(); choose(shown[0]); document.activeElement.blur(); };
onhashchange = () => choose(linked());
onbeforeunload = (event) => { if (unsaved) event.preventDefault(); };
onresize = matchMedia("(prefers-color-scheme: dark)").onchange = () => { draw(shown); showNow(); };
refresh();
choose(linked() ?? tracks[0]);
loadVideo(about.videos, showNow);
