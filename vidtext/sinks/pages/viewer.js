// The video, or else a track's stored frame, with boxes over it.
const video = byId("video"), stage = byId("stage");
const pictureOf = (id) => byId(id) && `data:image/jpeg;base64,${byId(id).textContent}`;
const tinted = (element, kind) => (element.style.setProperty("--kind", `var(--${kind})`), element);
const MOST_ZOOM = 6;
let now = whole[0], canPlay = false;

// Another video of the same name is passed over, unless the reviewer chose it.
function loadVideo([link, ...others], onReady, isChosen = false) {
  if (!link) return;
  canPlay = false;
  video.onerror = () => { canPlay = false; onReady(); loadVideo(others, onReady); };
  video.onloadedmetadata = () => {
    if (!video.videoWidth || (!isChosen && Math.abs(video.duration - source.duration) > 2 + 0.01 * source.duration)) return video.onerror();
    canPlay = true;
    goTo(now);
    onReady();
  };
  video.src = link;
}

// A little into the frame, since a browser rounds times.
function goTo(time) {
  now = Math.min(Math.max(time, whole[0]), Math.max(whole[0], whole[1] - frameS));
  if (canPlay) video.currentTime = now + frameS / 4;
}

function showPicture(chosen, shown, onChoose) {
  const still = !canPlay && chosen && pictureOf(`frame-${about.frameOf[chosen.id]}`), time = canPlay ? now : chosen?.best_time;
  [video.hidden, byId("frame").hidden, byId("open").hidden, byId("play").disabled] = [!canPlay, !still, canPlay, !canPlay];
  if (still) byId("frame").src = still;
  byId("now").textContent = time === undefined ? "" : `${timecode(time)} · ${clock(time)}`;
  byId("boxes").replaceChildren();
  for (const track of shown.filter((t) => t.start <= time + 0.002 && time + 0.002 < t.end && !rejected.has(t))) {
    const [x0, y0, x1, y1] = boxAt(track, time), box = add(byId("boxes"), "div", { title: `${track.id} ${kindOf(track)}` });
    tinted(box, kindOf(track)).classList.toggle("chosen", track === chosen);
    box.style.inset = [y0, 1 - x1, 1 - y1, x0].map((share) => `${100 * share}%`).join(" ");
    if (track !== chosen) box.onclick = (event) => { event.stopPropagation(); onChoose(track); };
  }
  const isNear = chosen && stage.classList.contains("near"), [x0, y0, x1, y1] = isNear ? boxAt(chosen, time) : [0, 0, 1, 1];
  stage.style.transform = `scale(${Math.max(1, Math.min(MOST_ZOOM, 0.9 / Math.max(x1 - x0, y1 - y0)))})
    translate(${50 - 50 * (x0 + x1)}%, ${50 - 50 * (y0 + y1)}%)`;
}
