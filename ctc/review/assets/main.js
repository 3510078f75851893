// What the views share: the facts, the current frame and cell, and ways to draw.
const $ = selector => document.querySelector(selector);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const percent = share => `${(100 * share).toFixed(1)}%`;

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

const facts = await unzip($("#facts").textContent).json();
const state = { frame: 0, cell: undefined, mark: null };
const inHours = facts.minutes?.at(-1) > 180;
const times = facts.minutes?.map(time => time / (inHours ? 60 : 1)) ?? facts.counts.map((_, frame) => frame);
// The last frame lasts as long as the one before it.
const edges = [...times, times.at(-1) + (times.at(-1) - times.at(-2) || 1)];
const clock = {
  unit: facts.minutes ? (inHours ? "h" : "min") : "frame",
  timeOf: frame => edges[frame],
  frameAt: time => Math.max(times.findLastIndex(start => start <= time), 0),
};

const cells = new Map(facts.cells.cell.map((id, i) => [
  id, { daughters: [], ...Object.fromEntries(Object.entries(facts.cells).map(([name, column]) => [name, column[i]])) },
]));
for (const cell of cells.values()) cells.get(cell.parent)?.daughters.push(cell.cell);

const firstRows = [0];
for (const count of facts.counts) firstRows.push(firstRows.at(-1) + count);
const rowsIn = frame => Array.from({ length: facts.counts[frame] }, (_, i) => firstRows[frame] + i);

const byLineage = $("#by-lineage");
const colour = (id, light) => `hsl(${((byLineage.checked ? cells.get(id).lineage : id) * 137.508) % 360} 85% ${light}%)`;

function describe() {
  const { rows } = facts, cell = cells.get(state.cell);
  if (!cell) return "Click a cell, here or in a tree. Scroll to zoom, and drag to move. Space plays; ← and → step.";
  const row = rowsIn(state.frame).find(row => rows.cell[row] === cell.cell);
  return [
    `Cell ${cell.cell}`, `frames ${cell.begin} to ${cell.end}`, `generation ${cell.generation}`,
    cell.parent && `daughter of ${cell.parent}`,
    cell.daughters.length && `mother of ${cell.daughters.join(" and ")}`,
    row === undefined ? "not in this frame" : `label ${rows.label[row]}, ${rows.size[row]} ${facts.sizeUnit}`,
    rows.confidence[row] >= 0 && `link ${percent(rows.confidence[row])} sure`,
    rows.repaired[row] && "mask repaired",
  ].filter(Boolean).join(" · ");
}

function update(change = {}) {
  Object.assign(state, change);
  $("#frame").value = state.frame = clamp(state.frame, 0, facts.frames - 1);
  const time = facts.minutes ? ` · ${clock.timeOf(state.frame).toFixed(1)} ${clock.unit}` : "";
  $("#time").textContent = `frame ${state.frame} of ${facts.frames - 1}${time}`;
  $("#selection").textContent = describe();
  trees.draw();
  charts.draw();
  return movie.draw();
}

function visit(mark, cell) {
  play(false);
  update({ frame: mark.frame, cell, mark });
  movie.centre(mark.x, mark.y);
}

function goTo(row) {
  const { frame, x, y, cell } = facts.rows;
  visit({ frame: frame[row], x: x[row], y: y[row] }, cell[row]);
}

let playing = null;
async function play(on) {
  const run = (playing = on ? {} : null), pause = 1000 / clamp(facts.frames / 12, 5, 25);
  $("#play").textContent = on ? "Pause" : "Play";
  while (run && run === playing) {
    await Promise.all([update({ frame: (state.frame + 1) % facts.frames }), new Promise(done => setTimeout(done, pause))]);
  }
}

function openTab(name) {
  for (const button of document.querySelectorAll("nav button")) {
    $(`#${button.dataset.tab}`).hidden = !button.classList.toggle("open", button.dataset.tab === name);
  }
  trees.draw();
  trees.reveal();
}

const movie = movieView(), trees = treesView(), charts = chartsView();
fillLists();
$("#summary").textContent = facts.summary;
$("#frame").max = facts.frames - 1;
$("#viewer").oninput = () => update({ frame: +$("#frame").value });
$("#play").onclick = () => play(!playing);
$("nav").onclick = event => event.target.dataset.tab && openTab(event.target.dataset.tab);
onresize = () => update();
onkeydown = event => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (event.target.matches("input") && event.target.id !== "frame") return;
  if (step || event.key === " ") event.preventDefault();
  if (step) update({ frame: state.frame + step });
  if (event.key === " ") play(!playing);
};
openTab("lineages");
update();
