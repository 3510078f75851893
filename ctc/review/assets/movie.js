// The movie, with zoom and pan.
function movieView() {
  const canvas = $("#movie"), [height, width] = facts.shape;
  const view = { x: width / 2, y: height / 2, zoom: 1 };
  const TRAIL = 15;

  const scale = () => view.zoom * Math.min(canvas.clientWidth / width, canvas.clientHeight / height);

  async function draw() {
    const plane = await planes.load(state.frame, state.z), { rows } = facts, s = scale();
    if (plane?.frame !== state.frame || plane.z !== state.z) return;
    const isChosen = row => rows.cell[row] === state.cell;
    const { pen, at } = planes.paint(canvas, plane, view, s, row => {
      if (isChosen(row)) return ["white", 2.5];
      if ($("#outlines").checked) return [colour(rows.cell[row], 62), s > 2 ? 1.5 : 1];
    });
    for (const row of plane.outlines.keys()) {
      const own = isChosen(row) ? "white" : colour(rows.cell[row], 70);
      if (isChosen(row) || $("#trails").checked) {
        Object.assign(pen, { strokeStyle: own, lineWidth: 1 }).beginPath();
        for (let r = row, n = 0; r >= 0 && n <= TRAIL; r = rows.previous[r], n++) pen.lineTo(...at(placeOf(r)));
        pen.stroke();
      }
      if ($("#numbers").checked) label(pen, rows.cell[row], ...at(placeOf(row)), own);
    }
    const { mark } = state;
    if (mark) planes.ring(pen, at(mark), Math.max(18, 1.1 * facts.cellSize * s), "#ffd21f", mark.frame !== plane.frame);
    drawClicks(pen, editing.clicks().filter(click => click.frame === plane.frame).map(at));
    if (canvas.matches(":focus-visible")) crosshair(pen, canvas.clientWidth / 2, canvas.clientHeight / 2);
    scaleBar(pen, s);
    Object.assign(canvas.dataset, { frame: plane.frame, slice: plane.z });
    if (plane.frame + 1 < facts.frames) planes.load(plane.frame + 1, plane.z);
  }

  function drawClicks(pen, points) {
    Object.assign(pen, { strokeStyle: "#ffd21f", fillStyle: "#ffd21f", lineWidth: 2 }).beginPath();
    for (const [x, y] of points) {
      pen.lineTo(x, y);
      pen.fillRect(x - 2, y - 2, 4, 4);
    }
    pen.stroke();
  }

  function crosshair(pen, x, y) {
    for (const [style, thickness] of [["#000", 4], ["#fff", 2]]) {
      stroke(pen, style, thickness, x - 9, y, x + 9, y);
      stroke(pen, style, thickness, x, y - 9, x, y + 9);
    }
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

  async function click([x, y] = [view.x, view.y]) {
    const { frame, z } = state, row = (await planes.load(frame, z))?.rowAt(x, y);
    if (editing.takes({ frame, z, x: x - 0.5, y: y - 0.5, row })) return;
    update({ cell: facts.rows.cell[row], mark: null });
    trees.reveal();
  }

  let dragged = 0;
  canvas.onpointerdown = event => { dragged = 0; canvas.setPointerCapture(event.pointerId); };
  canvas.onpointermove = event => {
    if (!event.buttons) return;
    dragged += Math.hypot(event.movementX, event.movementY);
    if (!editing.isDrawing()) move(view.x - event.movementX / scale(), view.y - event.movementY / scale());
    else if (dragged > 4) click(pointAt(event));
  };
  canvas.onclick = async event => {
    if (dragged <= 4) click(pointAt(event));
    else if (editing.isDrawing()) click(pointAt(event)).then(editing.finish);
  };
  canvas.onwheel = event => { event.preventDefault(); zoom(Math.exp(-event.deltaY / 400), pointAt(event)); };
  canvas.onfocus = canvas.onblur = draw;
  const fit = () => move(width / 2, height / 2, 1);
  $("#zoom-in").onclick = () => zoom(1.6);
  $("#zoom-out").onclick = () => zoom(1 / 1.6);
  $("#fit").onclick = fit;

  // Close enough to tell a cell from its neighbours, unless the user is closer already.
  const centre = ({ x, y }) => move(x, y, Math.max(view.zoom, Math.min(width, height) / (12 * facts.cellSize)));
  const pan = (right, down) => move(view.x + (12 * right) / scale(), view.y + (12 * down) / scale());
  return { draw, centre, pan, zoom, fit, click };
}
