// The cell count, and the histograms of cycle length and speed.
function chartsView() {
  const LEFT = 52, BOTTOM = 24, TOP = 12, RIGHT = 18;

  function axes(id, caption, xTop, values) {
    $(`#${id} figcaption`).textContent = caption;
    const canvas = $(`#${id} canvas`), pen = penFor(canvas);
    const yTop = values.reduce((a, b) => Math.max(a, b), 1);
    const x = value => LEFT + (value / xTop) * (canvas.clientWidth - LEFT - RIGHT);
    const y = value => TOP + (1 - value / yTop) * (canvas.clientHeight - TOP - BOTTOM);
    pen.fillStyle = "#566170";
    pen.textAlign = "right";
    for (const tick of ticks(yTop, 4).filter(Number.isInteger)) {
      stroke(pen, "#e4e8ed", 1, x(0), y(tick), x(xTop), y(tick));
      pen.fillText(tick.toLocaleString("en"), LEFT - 6, y(tick));
    }
    pen.textAlign = "center";
    for (const tick of ticks(xTop, 7)) pen.fillText(tick, x(tick), y(0) + 12);
    pen.fillStyle = pen.strokeStyle = "#4a86d9";
    return { pen, x, y };
  }

  const short = value => (value === null ? "?" : +value.toPrecision(3));

  function cycleCaption({ median, low, high, unit, complete, cut_short }) {
    const estimate = median === null ? "too few divide for a median" : `median ${short(median)} ${unit} (95%: ${short(low)} to ${short(high)})`;
    return `Cell cycle: ${estimate}. Bars: ${complete} complete; ${cut_short} more were cut short`;
  }

  function histogram(id, none, caption) {
    const { counts = [], width = 1, beyond } = facts[id] ?? {};
    const text = facts[id] ? caption(facts[id]) + (beyond ? `; ${beyond} beyond the axis` : "") : none;
    const { pen, x, y } = axes(id, text, (counts.length || 1) * width, counts);
    counts.forEach((n, i) => pen.fillRect(x(i * width), y(n), x(width) - x(0) - 1, y(0) - y(n)));
  }

  function draw() {
    const caption = `Cells over time (${clock.unit}): ${facts.counts[state.frame]} in this frame`;
    const { pen, x, y } = axes("counts", caption, clock.timeOf(Math.max(facts.frames - 1, 1)), facts.counts);
    pen.lineWidth = 2;
    pen.beginPath();
    facts.counts.forEach((count, frame) => pen.lineTo(x(clock.timeOf(frame)), y(count)));
    pen.stroke();
    const now = x(clock.timeOf(state.frame));
    stroke(pen, "#1d2530", 1, now, TOP, now, y(0));
    $("#counts canvas").onclick = event => {
      const time = (event.offsetX - x(0)) / (x(1) - x(0)), before = clock.frameAt(time);
      const nearerNext = clock.timeOf(before + 1) - time < time - clock.timeOf(before);
      update({ frame: nearerNext ? before + 1 : before });
    };
    histogram("cycles", "Cell cycle: no complete cycles", cycleCaption);
    histogram("speeds", "Speed: no steps", ({ median, unit }) => `Speed: median ${short(median)} ${unit}`);
  }
  return { draw };
}
