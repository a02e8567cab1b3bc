// The result, its times, and the reviewer's corrections.
const result = JSON.parse(byId("result").textContent), about = JSON.parse(byId("about").textContent);
const { source } = result, frameS = 1 / source.frame_rate;
const tracks = result.tracks.filter((track) => track.id in about.frameOf);
const rejected = new Set();
const ALL_KINDS = [...about.kinds, "passing", "persistent", "moving"]; // the last three for results that name none
let unsaved = false, figuresAreStale = false;

const kindOf = (track) => track.kind ?? (track.persistent ? "persistent" : track.moving ? "moving" : "passing");

function timecode(time) {
  const { first, rate, drops } = about.timecode;
  let frame = first + Math.max(0, Math.floor((time - source.first_frame_time) / frameS + 0.25));
  if (drops) { // numbers are skipped at each minute but the tenth
    const skipped = rate / 15, minute = 60 * rate - skipped, ten = 10 * minute + skipped;
    frame += skipped * (9 * Math.floor(frame / ten) + Math.max(0, Math.floor(((frame % ten) - skipped) / minute)));
  }
  const parts = [Math.floor(frame / rate / 3600) % 24, Math.floor(frame / rate / 60) % 60, Math.floor(frame / rate) % 60];
  return parts.map((part) => pad(part)).join(":") + (drops ? ";" : ":") + pad(frame % rate);
}

const stamp = (time, digits) => (source.timecode ? timecode(time) : clock(time, digits));

function boxAt({ path, box }, time) {
  if (!path?.length) return box;
  const after = path.findIndex((point) => point[0] > time);
  if (after < 1) return path.at(after).slice(1);
  const [a, b] = [path[after - 1], path[after]], share = (time - a[0]) / (b[0] - a[0]);
  return a.map((edge, n) => edge + share * (b[n] - edge)).slice(1);
}

// Repeats have the same kind and words. A logo or a clock that has not been read is known by its place.
const firstOf = new Map(), worded = new Map(), placed = [];
for (const track of tracks) {
  const key = `${kindOf(track)} ${track.text?.replace(/\s+/g, " ")}`;
  const isThere = (other) => other.kind === track.kind && other.box.every((edge, n) => Math.abs(edge - track.box[n]) < 0.015);
  let first = track;
  if (track.text) first = worded.get(key) ?? worded.set(key, track).get(key);
  else if (["logo", "clock", "persistent"].includes(kindOf(track))) first = placed.find(isThere) ?? placed[placed.push(track) - 1];
  firstOf.set(track, first);
}

function correct(track, { text, kind, isRejected }) {
  if (text !== undefined) Object.assign(track, { text, confidence: 1 });
  if (kind !== undefined) Object.assign(track, { kind, persistent: ["logo", "clock"].includes(kind) });
  if (isRejected !== undefined) rejected[isRejected ? "add" : "delete"](track);
  figuresAreStale ||= text === undefined;
  unsaved = true;
}

// Whoever opens the result makes the segments and the summary again, where they are null.
function save() {
  const saved = { ...result, tracks: result.tracks.filter((track) => !rejected.has(track)) };
  if (figuresAreStale) saved.segments = saved.summary = null;
  const href = URL.createObjectURL(new Blob([JSON.stringify(saved)], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: `${source.path.split(/[\\/]/).pop()}.reviewed.json` }).click();
  unsaved = false;
}
