// Small tools that every view uses.
const $ = selector => document.querySelector(selector);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const percent = share => (share > 0.999 && share < 1 ? "over 99.9%" : `${+(100 * share).toFixed(1)}%`);
const counted = (count, thing) => `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;
const add = (parent, tag, textContent = "") => parent.appendChild(Object.assign(document.createElement(tag), { textContent }));
const nearest = (items, distance) => items.reduce((best, item) => (distance(item) < distance(best) ? item : best), items[0]);

function unzip(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

function penFor(canvas) {
  [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight].map(side => side * devicePixelRatio);
  const pen = Object.assign(canvas.getContext("2d"), { font: "12px system-ui, sans-serif", textBaseline: "middle" });
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

function segment(path, x0, y0, x1, y1) {
  path.moveTo(x0, y0);
  path.lineTo(x1, y1);
}

function stroke(pen, strokeStyle, lineWidth, ...ends) {
  Object.assign(pen, { strokeStyle, lineWidth }).beginPath();
  segment(pen, ...ends);
  pen.stroke();
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return +([1, 2, 5, 10].find(n => n * power >= least) * power).toPrecision(1);
}

function ticks(top, most) {
  const step = roundStep(top / most);
  return Array.from({ length: Math.floor(top / step) + 1 }, (_, i) => +(i * step).toPrecision(3));
}

function label(pen, text, x, y, fillStyle) {
  Object.assign(pen, { fillStyle, strokeStyle: "#000", lineWidth: 3, lineJoin: "round" });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}
