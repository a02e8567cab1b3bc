const byId = (id) => document.getElementById(id);
const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
const folded = (text) => (text ?? "").normalize("NFKD").replace(/\p{Diacritic}/gu, "").toLowerCase().replace(/\s+/g, " ").trim();
const pad = (value, width = 2) => String(value).padStart(width, "0");

function clock(time, digits = 3) {
  const rounded = +time.toFixed(digits), minutes = Math.floor(rounded / 60);
  return `${Math.floor(minutes / 60)}:${pad(minutes % 60)}:${pad((rounded % 60).toFixed(digits), digits ? digits + 3 : 2)}`;
}
