// What the views share: the facts, and the current frame and cell.
const live = !$("#facts").textContent;
let facts = await (live ? await ask("facts") : unzip($("#facts").textContent)).json(), cells, firstRows;
const state = { frame: 0, z: -1, cell: undefined, mark: null, tab: undefined };
const inHours = facts.minutes?.at(-1) > 180;
const times = facts.minutes?.map(time => time / (inHours ? 60 : 1)) ?? facts.counts.map((_, frame) => frame);
// The last frame lasts as long as the one before it.
const edges = [...times, times.at(-1) + (times.at(-1) - times.at(-2) || 1)];
const clock = {
  unit: facts.minutes ? (inHours ? "h" : "min") : "frame",
  timeOf: frame => edges[frame],
  frameAt: time => Math.max(times.findLastIndex(start => start <= time), 0),
};

const rowsIn = frame => Array.from({ length: facts.counts[frame] }, (_, i) => firstRows[frame] + i);
const rowOf = (cell, frame) => rowsIn(frame).find(row => facts.rows.cell[row] === cell);
const placeOf = row => ({ row, frame: facts.rows.frame[row], x: facts.rows.x[row], y: facts.rows.y[row], z: facts.rows.z?.[row] });
const sliceOf = ({ z }) => (planes.slices && z !== undefined ? clamp(Math.round(z), 0, planes.slices - 1) : -1);

const byLineage = $("#by-lineage");
const colour = (id, light) => `hsl(${((byLineage.checked ? cells.get(id).lineage : id) * 137.508) % 360} 85% ${light}%)`;

function refresh(latest) {
  if ([latest.frames, latest.shape].join() !== [facts.frames, facts.shape].join()) location.reload();
  // An edit can renumber the cells, so the selected one is found again by its place.
  const was = cells && rowOf(state.cell, state.frame), place = was === undefined ? undefined : placeOf(was);
  facts = latest;
  cells = new Map(facts.cells.cell.map((id, i) => [
    id, { daughters: [], ...Object.fromEntries(Object.entries(facts.cells).map(([name, column]) => [name, column[i]])) },
  ]));
  for (const cell of cells.values()) cells.get(cell.parent)?.daughters.push(cell.cell);
  firstRows = [0];
  for (const count of facts.counts) firstRows.push(firstRows.at(-1) + count);
  const row = place && rowsIn(state.frame).find(row => facts.rows.x[row] === place.x && facts.rows.y[row] === place.y);
  $("#summary").textContent = facts.summary;
  for (const view of [trees, lists.queue, lists.edits]) view.refresh();
  update({ cell: facts.rows.cell[row] });
}

function describe() {
  const { rows } = facts, cell = cells.get(state.cell);
  if (!cell) return "Click a cell, here or in a tree. Scroll to zoom, and drag to move. Space plays; ← and → step.";
  const row = rowOf(cell.cell, state.frame);
  return [
    `Cell ${cell.cell}`, `frames ${cell.begin} to ${cell.end}`, `generation ${cell.generation}`,
    cell.parent && `daughter of ${cell.parent}`,
    cell.daughters.length ? `mother of ${cell.daughters.join(" and ")}` : cell.fate,
    row === undefined ? "not in this frame" : `label ${rows.label[row]}, ${rows.size[row]} ${facts.sizeUnit}`,
    rows.confidence[row] >= 0 && `link ${percent(Math.min(rows.confidence[row], 0.9999))} sure`,
    rows.repaired[row] && "mask repaired",
  ].filter(Boolean).join(" · ");
}

function update(change = {}) {
  Object.assign(state, change);
  $("#frame").value = state.frame = clamp(state.frame, 0, facts.frames - 1);
  $("#slice").value = state.z = clamp(state.z, -1, planes.slices - 1);
  const time = facts.minutes ? ` · ${clock.timeOf(state.frame).toFixed(1)} ${clock.unit}` : "";
  $("#time").textContent = `frame ${state.frame} of ${facts.frames - 1}${time}`;
  $("#plane").textContent = state.z < 0 ? "a projection from above, in which cells hide each other" : `slice ${state.z} of ${facts.slices - 1}`;
  $("#selection").textContent = describe();
  for (const view of [trees, charts, editing]) view.draw();
  return movie.draw();
}

function visit(mark, cell) {
  play(false);
  update({ frame: mark.frame, z: sliceOf(mark), cell, mark });
  movie.centre(mark);
  trees.reveal();
}

const goTo = row => visit(placeOf(row), facts.rows.cell[row]);

// A cell that is hidden in that frame is shown where it next appears.
function goToCell(id, frame = state.frame) {
  const cell = cells.get(id);
  for (let t = cell && clamp(frame, cell.begin, cell.end); cell; t++) {
    if (rowOf(id, t) !== undefined) return goTo(rowOf(id, t));
  }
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
  state.tab = name;
  for (const button of document.querySelectorAll("nav button")) {
    $(`#${button.dataset.tab}`).hidden = !button.classList.toggle("open", button.dataset.tab === name);
  }
  compare();
  lists[name]?.step(0, false);
  trees.draw();
  trees.reveal();
}

const planes = planeSource(), movie = movieView(), trees = treesView(), charts = chartsView();
const lists = { queue: queueList(), edits: editList() }, editing = editingTools();
refresh(facts);
lists.errors = errorList();
bindKeys();
$("#frame").max = facts.frames - 1;
$("#slice").max = planes.slices - 1;
$("#depth").hidden = !facts.slices;
$("#slice").hidden = !planes.slices;
$("#viewer").oninput = () => update({ frame: +$("#frame").value, z: +$("#slice").value });
$("#play").onclick = () => play(!playing);
$("nav").onclick = event => event.target.dataset.tab && openTab(event.target.dataset.tab);
onresize = () => update();
openTab(live ? "queue" : "lineages");
if (live) lists.queue.step(1);
