// The lineage trees. Only the lines in view are drawn, so that any number of them scrolls.
function treesView() {
  const canvas = $("#trees"), box = $("#lineages");
  let all, lines;
  const LEFT = 52, TOP = 38;
  const spacing = () => clamp((box.clientHeight - TOP) / lines, 9, 22);
  const duration = clock.timeOf(facts.frames);
  const xAt = time => LEFT + (time / duration) * (canvas.clientWidth - LEFT - 14);
  const xOf = frame => xAt(clock.timeOf(frame));
  const yOf = cell => TOP + cell.place * spacing() - box.scrollTop;

  function refresh() {
    all = [...cells.values()].sort((a, b) => a.place - b.place);
    lines = (all.at(-1)?.place ?? 0) + 2;
  }

  function draw() {
    if (box.hidden) return;
    $("#trees-height").style.height = `${Math.max(0, TOP + lines * spacing() - box.clientHeight - 4)}px`;
    const pen = penFor(canvas), bottom = canvas.clientHeight;
    pen.textAlign = "right";
    for (const cell of all) {
      const mother = cells.get(cell.parent), y = yOf(cell), from = mother ? yOf(mother) : y;
      if (Math.max(y, from) < 0 || Math.min(y, from) > bottom) continue;
      const fork = xOf(mother ? mother.end + 1 : cell.begin), chosen = cell.cell === state.cell;
      stroke(pen, "#9aa4b1", 1, fork, from, fork, y);
      stroke(pen, "#9aa4b1", 1, fork, y, xOf(cell.begin), y);
      if (chosen) stroke(pen, "#1d2530", 7, xOf(cell.begin) - 1, y, xOf(cell.end + 1) + 1, y);
      stroke(pen, colour(cell.cell, 48), 3, xOf(cell.begin), y, xOf(cell.end + 1), y);
      pen.fillStyle = "#566170";
      if (!mother) pen.fillText(cell.cell, xOf(cell.begin) - 6, y);
    }
    pen.fillStyle = "#f7f8fa";
    pen.fillRect(0, 0, canvas.clientWidth, 24);
    pen.fillStyle = "#566170";
    pen.fillText(clock.unit, LEFT - 14, 13);
    pen.textAlign = "center";
    for (const time of ticks(duration, 6)) pen.fillText(time, xAt(time), 13);
    const now = (xOf(state.frame) + xOf(state.frame + 1)) / 2;
    stroke(pen, "#1f63c6", 1, now, 24, now, bottom);
  }

  canvas.onclick = ({ offsetX, offsetY }) => {
    const frame = clock.frameAt(((offsetX - LEFT) / (xAt(duration) - LEFT)) * duration);
    const distance = cell => Math.hypot(
      yOf(cell) - offsetY, offsetX - clamp(offsetX, xOf(cell.begin), xOf(cell.end + 1)));
    const cell = nearest(all, distance);
    if (!cell || offsetY < 24 || distance(cell) > 12) return update({ frame });
    goToCell(cell.cell, frame);
  };
  box.onscroll = draw;

  function reveal() {
    const cell = cells.get(state.cell);
    if (cell && (yOf(cell) < TOP || yOf(cell) > box.clientHeight)) box.scrollTop += yOf(cell) - box.clientHeight / 2;
  }

  function step(lines) {
    const next = all[clamp(all.indexOf(cells.get(state.cell)) + lines, 0, all.length - 1)];
    if (next) goToCell(next.cell);
  }
  return { refresh, draw, reveal, step };
}
