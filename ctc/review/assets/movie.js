// The movie: pictures and outlines, with zoom and pan.
function movieView() {
  const canvas = $("#movie"), { rows, step } = facts, [height, width] = facts.shape;
  const lines = $("#frames").textContent.split("\n"), cache = new Map();
  const stride = Math.floor((width - 1 - (step >> 1)) / step) + 1;
  const view = { x: width / 2, y: height / 2, zoom: 1 };
  const TRAIL = 15;
  let shown;

  const scale = () => view.zoom * Math.min(canvas.clientWidth / width, canvas.clientHeight / height);

  async function decode(frame) {
    const [jpeg, packed] = lines[frame].split(" "), picture = jpeg && new Image();
    if (picture) picture.src = `data:image/jpeg;base64,${jpeg}`;
    const [buffer] = await Promise.all([unzip(packed).arrayBuffer(), picture && picture.decode()]);
    const runs = new Uint32Array(buffer), count = runs.length / 3;
    const labels = new Uint32Array(stride * Math.ceil(height / step)), outlines = new Map();
    for (let i = 0; i < count; i++) {
      runs[i] += i ? runs[i - 1] : 0;
      labels.fill(runs[2 * count + i], runs[i], runs[i] + runs[count + i]);
    }
    for (let i = 0; i < count; i++) {
      const start = runs[i], length = runs[count + i], label = runs[2 * count + i];
      if (!outlines.has(label)) outlines.set(label, new Path2D());
      const path = outlines.get(label), y = Math.floor(start / stride), x = start % stride;
      for (const side of [x, x + length]) segment(path, side, y, side, y + 1);
      for (const [edge, beyond] of [[y, -stride], [y + 1, stride]]) {
        for (let from = 0, to = 0; from < length; from = ++to) {
          while (to < length && labels[start + to + beyond] !== label) to++;
          if (to > from) segment(path, x + from, edge, x + to, edge);
        }
      }
    }
    return { frame, picture, labels, outlines };
  }

  function load(frame) {
    if (!cache.has(frame)) cache.set(frame, decode(frame));
    for (const kept of cache.keys()) if (Math.abs(kept - frame) > 4) cache.delete(kept);
    return cache.get(frame);
  }

  async function draw() {
    const next = await load(state.frame);
    if (next.frame !== state.frame) return;
    shown = next;
    const pen = penFor(canvas), s = scale(), here = rowsIn(shown.frame);
    const [left, top] = [canvas.clientWidth / 2 - view.x * s, canvas.clientHeight / 2 - view.y * s];
    const at = (x, y) => [left + (x + 0.5) * s, top + (y + 0.5) * s];
    const place = row => at(rows.x[row], rows.y[row]);
    pen.fillRect(left, top, width * s, height * s);
    pen.filter = $("#brightness").value === "1" ? "none" : `brightness(${$("#brightness").value})`;
    if (shown.picture) pen.drawImage(shown.picture, left, top, width * s, height * s);
    pen.filter = "none";

    pen.save();
    pen.transform(s * step, 0, 0, s * step, left, top);
    pen.lineCap = "square";
    for (const row of here) {
      const chosen = rows.cell[row] === state.cell, path = shown.outlines.get(rows.label[row]);
      pen.strokeStyle = chosen ? "white" : colour(rows.cell[row], 62);
      pen.lineWidth = (chosen ? 2.5 : s > 2 ? 1.5 : 1) / (s * step);
      if (path && (chosen || $("#outlines").checked)) pen.stroke(path);
    }
    pen.restore();

    pen.textAlign = "center";
    for (const row of here) {
      const chosen = rows.cell[row] === state.cell;
      pen.fillStyle = pen.strokeStyle = chosen ? "white" : colour(rows.cell[row], 70);
      if (chosen || $("#trails").checked) {
        pen.beginPath();
        for (let r = row, n = 0; r >= 0 && n <= TRAIL; r = rows.previous[r], n++) pen.lineTo(...place(r));
        pen.stroke();
      }
      if ($("#numbers").checked) pen.fillText(rows.cell[row], ...place(row));
    }
    if (state.mark) {
      pen.strokeStyle = "#ffd21f";
      pen.lineWidth = 2;
      pen.setLineDash(state.mark.frame === shown.frame ? [] : [3, 6]);
      pen.beginPath();
      pen.arc(...at(state.mark.x, state.mark.y), Math.max(18, 1.1 * facts.cellSize * s), 0, 7);
      pen.stroke();
    }
    scaleBar(pen, s);
    canvas.dataset.frame = shown.frame;
    if (shown.frame + 1 < facts.frames) load(shown.frame + 1);
  }

  function scaleBar(pen, s) {
    const unit = facts.pixelSize || 1, length = roundStep((70 / s) * unit), pixels = (length / unit) * s;
    const bottom = canvas.clientHeight - 10;
    pen.fillStyle = "#000a";
    pen.fillRect(8, bottom - 24, pixels + 16, 28);
    pen.fillStyle = "white";
    pen.fillRect(16, bottom - 4, pixels, 3);
    pen.fillText(`${length} ${facts.pixelSize ? "µm" : "px"}`, 16 + pixels / 2, bottom - 14);
  }

  const pointAt = event => [
    view.x + (event.offsetX - canvas.clientWidth / 2) / scale(),
    view.y + (event.offsetY - canvas.clientHeight / 2) / scale(),
  ];

  function zoom(factor, [x, y] = [view.x, view.y]) {
    factor = clamp(view.zoom * factor, 1, Math.max(width, height) / 20) / view.zoom;
    move(x + (view.x - x) / factor, y + (view.y - y) / factor, view.zoom * factor);
  }

  function move(x, y, to = view.zoom) {
    Object.assign(view, { x: clamp(x, 0, width), y: clamp(y, 0, height), zoom: to });
    canvas.dataset.view = [view.x, view.y, view.zoom];
    draw();
  }

  let dragged = 0;
  canvas.onpointerdown = event => { dragged = 0; canvas.setPointerCapture(event.pointerId); };
  canvas.onpointermove = event => {
    if (!event.buttons) return;
    dragged += Math.hypot(event.movementX, event.movementY);
    move(view.x - event.movementX / scale(), view.y - event.movementY / scale());
  };
  canvas.onclick = event => {
    if (dragged > 4) return;
    const [x, y] = pointAt(event).map(value => Math.floor(value / step));
    const label = x >= 0 && x < stride && shown.labels[y * stride + x];
    const row = rowsIn(shown.frame).find(row => rows.label[row] === label);
    update({ cell: rows.cell[row], mark: null });
    trees.reveal();
  };
  canvas.onwheel = event => { event.preventDefault(); zoom(Math.exp(-event.deltaY / 400), pointAt(event)); };
  $("#zoom-in").onclick = () => zoom(1.6);
  $("#zoom-out").onclick = () => zoom(1 / 1.6);
  $("#fit").onclick = () => move(width / 2, height / 2, 1);

  // Close enough to tell a cell from its neighbours, unless the user is closer already.
  const centre = (x, y) => move(x, y, Math.max(view.zoom, Math.min(width, height) / (12 * facts.cellSize)));
  return { draw, centre };
}
